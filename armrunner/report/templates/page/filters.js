// Which tasks the address selects, in which order, and the controls that change it.

const hasMark = (mark) => (task) => task.marks.some((marks) => marks.includes(mark));
const OUTCOMES = new Map([
  ["disagree", ["Disagreements", (task) => task.rank !== null]],
  ["fail", ["Fails", hasMark("f")]],
  ["error", ["Errors", hasMark("e")]],
  ["pass", ["All pass", (task) => task.marks.every((marks) => /^p+$/.test(marks))]],
  ["all", ["All", () => true]],
]);
const firstOutcome = ["disagree", "fail"].find((name) => data.tasks.some(OUTCOMES.get(name)[1])) ?? "all";
const searchableReasons = data.reasons.map((reason) => reason.toLowerCase());

function chosenOutcome() {
  return OUTCOMES.has(view.outcome) ? view.outcome : firstOutcome;
}

function searchWords() {
  return view.q?.toLowerCase().match(/\S+/g) ?? [];
}

function tasksFound() {
  const words = searchWords();
  return data.tasks.filter((task) => {
    const texts = [`${task.id} ${task.family}`.toLowerCase(), ...task.why.map(([reason]) => searchableReasons[reason])];
    return words.every((word) => texts.some((text) => text.includes(word)));
  });
}

function inFamily(task) {
  return !view.family || task.family === view.family;
}

function listedTasks() {
  const tasks = tasksFound().filter(inFamily).filter(OUTCOMES.get(chosenOutcome())[1]);
  const rank = (task) => task.rank ?? data.tasks.length;
  return chosenOutcome() === "all" ? tasks : tasks.sort((one, other) => rank(one) - rank(other));
}

function drawFilters(listed) {
  const found = tasksFound();
  for (const button of byId("outcome").children) {
    const count = found.filter(inFamily).filter(OUTCOMES.get(button.value)[1]).length;
    button.setAttribute("aria-pressed", button.value === chosenOutcome());
    button.lastChild.textContent = count.toLocaleString("en");
  }
  byId("family").value = view.family ?? "";
  if (byId("search").value !== (view.q ?? "")) byId("search").value = view.q ?? "";
  const hidden = searchWords().length ? found.length - listed.length : 0;
  byId("elsewhere").hidden = !hidden;
  byId("elsewhere").replaceChildren(
    `The filters hide ${plural(hidden, "task")} that this search finds. `,
    el("a", { href: addressOf({ outcome: "all", q: view.q }) }, "Search all tasks"),
  );
}

function setUpFilters() {
  const fromTheTop = { rows: null, row: null, at: null };
  const choose = (filter) => visit(linkTo({ ...fromTheTop, ...filter }), currentPosition());
  for (const [value, [label]] of OUTCOMES) {
    const onclick = () => choose({ outcome: value });
    byId("outcome").append(el("button", { type: "button", value, onclick }, label, " ", el("span", {})));
  }
  for (const family of new Set(data.tasks.map((task) => task.family))) byId("family").add(new Option(family, family));
  byId("family").addEventListener("change", ({ target }) => choose({ family: target.value }));
  byId("search").addEventListener("input", ({ target }) => {
    amend({ ...fromTheTop, q: target.value });
    draw(currentPosition());
  });
}
