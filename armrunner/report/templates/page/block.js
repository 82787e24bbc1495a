// One task and attempt: its outcomes, diffs and aligned traces, loaded when asked for.

const FOLDED_LINES = 8;
const FOLDED_LENGTH = 700;
const arrived = new Map();
window.armrunner = { loaded: (name, block) => arrived.set(name, block) };

// A page opened from a file may not fetch, but it may load a script.
async function loadBlock(name) {
  if (!data.blocks.includes(name)) return null;
  if (!data.folder) return JSON.parse(byId(`block-${name}`).textContent);
  if (!arrived.has(name)) {
    await new Promise((done) => {
      document.head.append(el("script", { src: `${data.folder}/${name}.js`, onload: done, onerror: done }));
    });
  }
  return arrived.get(name);
}

function attemptMarks(task) {
  return [...task.marks[0]].map((_, index) => task.marks.map((marks) => marks[index]).join(""));
}

function tellingAttempt(task) {
  const onOneModel = (marks) => (marks.includes("f") ? 2 + marks.includes("p") : Number(marks.includes("e")));
  const byModel = new RegExp(`.{${data.armsOnAModel}}`, "g");
  const interest = attemptMarks(task).map(
    (marks, index) => Math.max(...marks.match(byModel).map(onOneModel)) + task.forked[index] / 2,
  );
  return interest.indexOf(Math.max(...interest)) + 1;
}

async function drawBlock(parts) {
  const [view, hash] = [byId("block"), location.hash];
  const number = data.tasks.findIndex((task) => task.id === parts.get("task"));
  const task = data.tasks[number];
  if (!task) return view.replaceChildren(backLink(), notice(`This run has no task ${parts.get("task")}.`));
  const asked = Number(parts.get("attempt"));
  const attempt = task.marks[0][asked - 1] ? asked : tellingAttempt(task);
  const block = await loadBlock(`${number}-${attempt}`);
  if (location.hash !== hash) return;
  const body = block ? [outcomes(block), diffs(block), traces(block)] : whyNotLoaded(task, attempt);
  view.replaceChildren(...present([blockHeader(task, attempt), body]));
  scrollTo(0, 0);
  view.querySelector("h1").focus();
  reveal(byId(`call-${parts.get("arm")}-${parts.get("call")}`) ?? view.querySelector(".fork"));
}

function reveal(element) {
  element?.scrollIntoView({ block: "start" });
  element?.focus({ preventScroll: true });
}

function notice(...text) {
  return el("p", { class: "card empty" }, text);
}

function whyNotLoaded(task, attempt) {
  if (/^-+$/.test(attemptMarks(task)[attempt - 1])) return notice("This attempt has not been run.");
  const command = el("code", {}, "armrunner view");
  return [
    task.why.map((why) => el("p", { class: "detail" }, why)),
    notice("These traces are not part of this page. With the run folder at hand, ", command, " adds them."),
  ];
}

function backLink() {
  return el("a", { id: "back", class: "button", href: hashOf(gridFilters()) }, "← Tasks");
}

function blockHeader(task, attempt) {
  const list = grid.tasks.includes(task) ? grid.tasks : data.tasks;
  const place = list.indexOf(task);
  const neighbour = (id, label, other) =>
    el("a", { id, class: "button", href: other && hashOf({ task: other.id }), "aria-disabled": !other }, label);
  const attempts = attemptMarks(task).map((marks, index) =>
    el(
      "a",
      { href: hashOf({ task: task.id, attempt: index + 1 }), "aria-current": index + 1 === attempt },
      `#${index + 1} `,
      el("span", {}, [...marks].map((mark) => MARKS[mark][0])),
    ),
  );
  return [
    el(
      "div",
      { class: "toolbar" },
      backLink(),
      el("h1", { tabindex: -1 }, task.id),
      el("span", { class: "tag" }, task.family),
      el("span", { class: "hint place" }, `${place + 1} of ${list.length}`),
      neighbour("previous", "Previous", list[place - 1]),
      neighbour("next", "Next", list[place + 1]),
    ),
    attempts.length > 1 && el("nav", { class: "segments", "aria-label": "Attempt" }, attempts),
  ];
}

function outcomes(block) {
  const card = (column, index) => {
    const parting = block.partings.find((each) => each.column === index);
    const fork = block.forks?.find((each) => each.column === index);
    const jump = () => reveal(byId(`${fork ? "fork" : "parting"}-${index}`));
    const other = data.arms[(fork ?? parting)?.against ?? 0].name;
    return el(
      "div",
      { class: "card outcome" },
      el(
        "div",
        { class: "heading" },
        el("h2", {}, armLabel(index)),
        el("span", { class: `mark ${statusClass(column.mark)}` }, `${MARKS[column.mark][0]} ${column.outcome}`),
      ),
      el("p", { class: "hint" }, column.figures, column.trace && data.folder && [" · ", rawLink(column)]),
      column.detail && el("p", { class: "detail" }, column.detail),
      column.expectations?.map(expectationLine),
      column.notes.map((note) => el("p", { class: "warning" }, note)),
      parting?.row === null && el("p", { class: "hint" }, `The same calls and results as ${other}.`),
      (fork ?? parting)?.reason &&
        el("button", { type: "button", onclick: jump }, `Where it ${fork ? "forks" : "parts"} from ${other} ↓`),
    );
  };
  return el("div", { class: "columns" }, block.columns.map(card));
}

function rawLink(column) {
  return el("a", { href: column.trace }, "raw trace");
}

function diffs(block) {
  const card = ({ diff }, index) =>
    diff &&
    el(
      "section",
      { class: "card diff", tabindex: -1 },
      el(
        "div",
        { class: "heading" },
        el("h2", {}, armLabel(index), ` (+) against ${diff.against} (−)`),
        el("span", { class: "hint" }, data.legend),
      ),
      diff.files.map(fileDiff),
      diff.more_files > 0 && el("p", { class: "foot" }, `${diff.more_files} more of the files differ.`),
    );
  return block.columns.map(card);
}

function fileDiff(file) {
  const line = ([sign, number, before, changed, after]) =>
    sign === "gap"
      ? el("div", { class: "line" }, el("span", {}, "⋮"))
      : el(
          "div",
          { class: `line ${{ "-": "removed", "+": "added" }[sign] ?? ""}` },
          el("span", {}, number),
          el("span", {}, sign),
          el("span", {}, before, changed && el("mark", {}, changed), after),
        );
  return [
    el("h3", { class: "file" }, el("code", {}, file.path), el("span", { class: "tag" }, file.kind)),
    file.lines.map(line),
    file.note && el("p", { class: "foot" }, file.note),
  ];
}

function traces(block) {
  const heads = data.arms.map((_, index) => el("div", {}, armLabel(index)));
  const forksAt = (index) => block.forks?.filter((fork) => Math.min(fork.row, block.rows.length) === index).map(forkNote);
  const row = ({ same, steps }, index) => [
    forksAt(index),
    block.partings.filter((parting) => parting.row === index).map(partingNote),
    el("div", { class: same ? "row same" : "row" }, steps.map((each, column) => stepCell(each, column, same))),
  ];
  return el(
    "section",
    { class: "card scroll traces", style: `--arms:${heads.length}`, "aria-label": "Traces" },
    el("div", { class: "row heads" }, heads),
    block.rows.map(row),
    forksAt(block.rows.length),
    block.moreRows > 0 && el("p", { class: "foot" }, `armrunner show has ${block.moreRows} more steps.`),
  );
}

function partingNote({ column, against = 0, reason, excerpts }) {
  const excerpt = (text, side) => el("div", { class: "excerpt" }, armLabel(side ? column : against), el("code", {}, text));
  return el(
    "div",
    { class: "parting", id: `parting-${column}`, tabindex: -1 },
    el("b", {}, `${data.arms[column].name} parts from ${data.arms[against].name} here: `),
    `${reason}.`,
    excerpts?.map(excerpt),
  );
}

function forkNote({ column, against, reason, excerpts }) {
  const excerpt = (text, side) => el("div", { class: "excerpt" }, armLabel(side ? column : against), el("code", {}, text));
  return el(
    "div",
    { class: "parting fork", id: `fork-${column}`, tabindex: -1 },
    el("b", {}, `${data.arms[column].name} forks from ${data.arms[against].name} here, `),
    `${reason}.`,
    excerpts?.map(excerpt),
  );
}

function expectationLine({ name, met, detail }) {
  const mark = met ? "p" : "f";
  return el(
    "div",
    { class: "expectation" },
    el("span", { class: `mark ${statusClass(mark)}` }, `${MARKS[mark][0]} ${met ? "met" : "unmet"}`),
    el("div", {}, el("b", {}, name), el("p", { class: "detail" }, detail)),
  );
}

function stepCell(step, column, same) {
  if (!step) return el("div", { class: "step absent" });
  const { children, ...alone } = step;
  if (children) return el("div", {}, stepCell(alone, column, same), children.map(childColumn));
  const argument = ([name, value]) => [el("dt", {}, name), el("dd", {}, folded(value))];
  const anchor = (number, index) => el("span", { id: `call-${index}-${number}`, class: "anchor", tabindex: -1 });
  return el(
    "div",
    { class: `step ${step.kind} ${step.error ? "failed" : ""}` },
    column !== undefined && step.numbers?.map((number, index) => anchor(number, column + index)),
    el(
      "div",
      { class: "title" },
      step.numbers && el("span", { class: "number" }, step.numbers[0]),
      el("b", {}, step.title),
      same && el("span", { class: "hint" }, same),
    ),
    step.arguments && el("dl", {}, step.arguments.map(argument)),
    el("div", { class: "output" }, step.result && el("div", { class: "label" }, step.result), folded(step.text)),
  );
}

function folded(text) {
  const whole = text.replace(/\n$/, "");
  const lines = whole.split("\n");
  const start = lines.slice(0, FOLDED_LINES).join("\n").slice(0, FOLDED_LENGTH);
  const body = el("pre", {}, start);
  if (start === whole) return body;
  const label = lines.length > FOLDED_LINES ? `Show all ${lines.length} lines` : "Show all";
  const toggle = ({ target }) => {
    const open = body.textContent === start;
    body.textContent = open ? whole : start;
    target.textContent = open ? "Fold" : label;
    target.setAttribute("aria-expanded", open);
  };
  return [body, el("button", { class: "unfold", type: "button", "aria-expanded": "false", onclick: toggle }, label)];
}

