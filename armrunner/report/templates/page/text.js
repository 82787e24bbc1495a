// Other people's text: names that wrap at their joints, bytes that can all be seen, and long texts that fold.

const FOLDED_LINES = 8;
const FOLDED_LENGTH = 700;
const EASILY_MISSED = /(«(?:CR|LF|(?:\\[xuU][0-9a-f]+)+)»|\t|(?<! ) +(?=\n|«CR»|«LF»|$))/;
const EASILY_MISCOUNTED = new RegExp(EASILY_MISSED.source.replace("(", "( {2,12}|"));

function breakable(name) {
  return name.split(/(?<=[/_:@.])(?=[^/_:@.])/).map((part, index) => [index > 0 && el("wbr", {}), part]);
}

// The style sheet draws the signs for tabs and spaces, so that a copy of the text has the characters themselves.
function marked(text, pattern = EASILY_MISSED) {
  const mark = (part) =>
    part[0] === "«"
      ? el("span", { class: "spelt" }, part)
      : el("span", { class: "blank", "data-sign": part === "\t" ? "→" : "·".repeat(part.length) }, part);
  return text.split(pattern).map((part, index) => (index % 2 ? mark(part) : part));
}

// A line that quotes a difference may wrap anywhere, so its runs of spaces get their signs too.
function exact(tag, className, text) {
  return el(tag, { class: `exact ${className}` }, marked(text, text.includes("\n") ? EASILY_MISSED : EASILY_MISCOUNTED));
}

// Whatever folds has a number, in the order of drawing, by which the address lists those that the reader toggled.
let foldsDrawn = 0;

function newFold() {
  const key = String(++foldsDrawn);
  const toggled = () => view.toggled?.split("-") ?? [];
  const isToggled = () => toggled().includes(key);
  const toggle = () => {
    amend({ toggled: (isToggled() ? toggled().filter((each) => each !== key) : [...toggled(), key]).join("-") });
  };
  return { isToggled, toggle };
}

function folded(text, className) {
  const whole = text.replace(/\n$/, "");
  const lines = whole.split("\n");
  const start = [...lines.slice(0, FOLDED_LINES).join("\n")].slice(0, FOLDED_LENGTH).join("");
  if (start === whole) return el("pre", { class: className }, marked(whole));
  const [fold, body] = [newFold(), el("pre", { class: className })];
  const label = lines.length > FOLDED_LINES ? `Show all ${lines.length} lines` : "Show all";
  const button = el("button", { class: "unfold", type: "button" });
  const fill = () => {
    body.replaceChildren(...present(marked(fold.isToggled() ? whole : start)));
    button.textContent = fold.isToggled() ? "Fold" : label;
    button.setAttribute("aria-expanded", fold.isToggled());
  };
  button.addEventListener("click", () => {
    fold.toggle();
    fill();
    button.scrollIntoView({ block: "nearest" });
  });
  fill();
  return [body, button];
}

function command(...words) {
  const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);
  const [name, ...rest] = words;
  return el("code", { class: "command" }, ["armrunner", name, data.run, ...rest.map(quoted)].join(" "));
}
