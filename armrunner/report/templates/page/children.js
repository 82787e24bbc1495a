// A child agent's column, under the step that started it.

function childColumn({ title, figures, steps, moreSteps }) {
  return el(
    "details",
    { class: "child", open: true },
    el("summary", {}, el("b", {}, title), " ", el("span", { class: "hint" }, figures)),
    steps.map((step) => stepCell(step)),
    moreSteps > 0 && el("p", { class: "hint" }, `armrunner show has ${moreSteps} more steps.`),
  );
}
