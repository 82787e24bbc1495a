// The arms' steps in aligned rows, with the places where they fork or part, and their child agents.

function traces(block) {
  const forksAt = (index) => block.forks.filter((fork) => Math.min(fork.row, block.rows.length) === index);
  const partingsAt = (index) => block.partings.filter((parting) => Math.min(parting.row ?? -1, block.rows.length) === index);
  const notesAt = (index) => [forksAt(index).map(partingNote("fork")), partingsAt(index).map(partingNote("parting"))];
  const cell = (same) => (step, column) =>
    el(
      "div",
      { class: step ? "cell" : "cell absent" },
      !same && data.arms.length > 1 && el("div", { class: "whose" }, armLabel(column), !step && "has no such step"),
      step && stepOf(step, column, same),
    );
  const row = ({ same, steps }, index) => [
    notesAt(index),
    el("div", { class: same ? "row same" : "row" }, steps.map(cell(same))),
  ];
  return el(
    "section",
    { class: "card traces", "aria-label": "Traces" },
    el("div", { class: "row heads" }, data.arms.map((_, index) => el("div", {}, armLabel(index)))),
    block.rows.map(row),
    notesAt(block.rows.length),
    block.moreRows > 0 && el("p", { class: "foot" }, `${plural(block.moreRows, "more step")} left out.`),
  );
}

function partingNote(kind) {
  return ({ column, against, reason, excerpts }) => {
    const [ours, theirs] = [column, against].map((index) => breakable(data.arms[index].name));
    const excerpt = (text, side) => [armLabel(side ? column : against), exact("code", "", text)];
    return el(
      "div",
      { class: kind === "fork" ? "parting fork" : "parting", id: `${kind}-${column}`, tabindex: -1 },
      el("b", {}, ours, kind === "fork" ? [" forks from ", theirs, " here, "] : [" parts from ", theirs, " here: "]),
      `${reason}.`,
      excerpts && el("div", { class: "excerpts" }, excerpts.map(excerpt)),
    );
  };
}

// A child agent's steps have no column, as no link leads to them.
function stepOf(step, column, same) {
  const argument = ([name, value]) => [el("dt", {}, breakable(name)), el("dd", {}, folded(value, "exact"))];
  const anchor = (number, index) => el("span", { id: `call-${column + index}-${number}`, class: "anchor", tabindex: -1 });
  const text = folded(step.text, ["prompt", "message"].includes(step.kind) ? "prose" : "exact");
  const own = el(
    "div",
    { class: `step ${step.kind} ${step.error ? "failed" : ""}` },
    column !== undefined && step.numbers?.map(anchor),
    el(
      "div",
      { class: "title" },
      step.numbers && el("span", { class: "number" }, step.numbers[0]),
      el("b", { class: "name" }, breakable(step.title)),
      same && el("span", { class: "hint" }, same),
    ),
    step.arguments && el("dl", {}, step.arguments.map(argument)),
    el("div", { class: "output" }, step.result && el("div", { class: "label" }, step.result), text),
  );
  return [own, step.children?.map(childColumn)];
}

function childColumn({ title, figures, steps, moreSteps }) {
  const fold = newFold();
  return el(
    "details",
    { class: "child", open: !fold.isToggled() },
    el("summary", { onclick: fold.toggle }, el("b", {}, title), " ", el("span", { class: "hint" }, figures)),
    steps.map((step) => stepOf(step)),
    moreSteps > 0 && el("p", { class: "hint" }, `${plural(moreSteps, "more step")} left out.`),
  );
}
