// A card for each arm's trial: how it ended, and why.

function outcomes(block) {
  const card = (column, index) => {
    const parting = block.partings.find((each) => each.column === index);
    const fork = block.forks.find((each) => each.column === index);
    const onclick = () => goTo(byId(`${fork ? "fork" : "parting"}-${index}`));
    const other = data.arms[(fork ?? parting)?.against ?? 0].name;
    const rawTrace = column.trace && data.folder && [" · ", el("a", { href: column.trace }, "raw trace")];
    return el(
      "div",
      { class: "card outcome" },
      el(
        "div",
        { class: "heading" },
        el("h2", {}, armLabel(index)),
        el("span", { class: `mark ${statusClass(column.mark)}` }, `${MARKS[column.mark][0]} ${column.outcome}`),
      ),
      el("p", { class: "hint" }, column.figures, rawTrace),
      column.detail && exact("p", "detail", column.detail),
      column.expectations.map(expectationLine),
      column.notes.map((note) => el("p", { class: "warning" }, note)),
      parting?.row === null && el("p", { class: "hint" }, `The same calls and results as ${other}.`),
      (fork ?? parting)?.reason &&
        el("button", { type: "button", onclick }, `Where it ${fork ? "forks" : "parts"} from `, breakable(other), " ↓"),
    );
  };
  return el("div", { class: "columns" }, block.columns.map(card));
}

function expectationLine({ name, met, detail }) {
  const mark = met ? "p" : "f";
  return el(
    "div",
    { class: "expectation" },
    el("span", { class: `mark ${statusClass(mark)}` }, `${MARKS[mark][0]} ${met ? "met" : "unmet"}`),
    el("div", {}, el("b", {}, name), exact("p", "detail", detail)),
  );
}
