// The task by arm grid, and the row that the reader is on.

const [FIRST_ROWS, MORE_ROWS] = [50, 200];
const [REASONS_IN_A_ROW, LONGEST_REASON] = [2, 400];

function drawGrid() {
  const tasks = listedTasks();
  const needed = Math.ceil((tasks.findIndex((task) => task.id === view.row) + 1) / FIRST_ROWS) * FIRST_ROWS;
  const limit = Math.max(FIRST_ROWS, Number(view.rows) || 0, needed);
  if (limit > FIRST_ROWS) view.rows = String(limit);
  const shown = tasks.slice(0, limit);
  drawFilters(tasks);
  byId("grid").tBodies[0].replaceChildren(...shown.map(gridRow));
  byId("more").hidden = shown.length === tasks.length;
  const whole = tasks.length < data.tasks.length ? ` The run has ${data.tasks.length.toLocaleString("en")}.` : "";
  byId("count").textContent = shown.length
    ? `Showing ${shown.length.toLocaleString("en")} of ${plural(tasks.length, "task")}.${whole}`
    : "No task matches these filters.";
}

function gridRow(task) {
  const link = el("a", { class: "name", href: linkTo({ task: task.id }) }, breakable(task.id));
  const onclick = ({ target }) => {
    setRow(link);
    if (!target.closest("a") && !String(getSelection())) link.click();
  };
  return el(
    "tr",
    { onclick, onfocusin: () => setRow(link), "aria-current": task.id === view.row },
    el(
      "th",
      { scope: "row" },
      link,
      task.family !== task.id && el("span", { class: "hint name" }, breakable(task.family)),
      task.everyTime && el("span", { class: "tag" }, "every time"),
    ),
    task.marks.map((marks) => el("td", {}, el("div", { class: "marks" }, [...marks].map(markLink(task))))),
    el("td", { class: "why" }, reasonsInBrief(task)),
  );
}

function markLink(task) {
  return (mark, index, marks) => {
    const [symbol, word] = MARKS[mark];
    const [href, label] = [linkTo({ task: task.id, attempt: index + 1 }), `Attempt ${index + 1}: ${word}`];
    const attributes = { class: `mark ${statusClass(mark)}`, href, tabindex: -1, title: label, "aria-label": label };
    return el("a", attributes, marks.length > 1 ? symbol : `${symbol} ${word}`);
  };
}

// Those that the search found come first, and a long one is shown around what was found.
function reasonsInBrief(task) {
  const words = searchWords();
  const hits = ([reason]) => words.map((word) => searchableReasons[reason].indexOf(word)).filter((at) => at >= 0);
  const shown = task.why.toSorted((one, other) => hits(other).length - hits(one).length).slice(0, REASONS_IN_A_ROW);
  const line = (why) => {
    const text = data.reasons[why[0]];
    const start = Math.max(0, Math.min((hits(why)[0] ?? 0) - LONGEST_REASON / 2, text.length - LONGEST_REASON));
    const end = start + LONGEST_REASON;
    return reasonLine(why[1], `${start ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`);
  };
  const more = task.why.length - shown.length;
  return [shown.map(line), more > 0 && el("span", { class: "hint" }, `and ${plural(more, "more reason")}`)];
}

function reasonLine(arms, text) {
  return el("div", { class: "reason" }, el("span", { class: "badges" }, arms.map(badge)), exact("span", "", text));
}

function rowLinks() {
  return all("#grid tbody th a");
}

function currentRowLink() {
  return document.querySelector("#grid tr[aria-current] th a");
}

function setRow(link) {
  if (link === currentRowLink()) return;
  currentRowLink()?.closest("tr").removeAttribute("aria-current");
  link.closest("tr").setAttribute("aria-current", true);
  amend({ row: link.textContent, at: null });
}

function showMore() {
  amend({ rows: rowLinks().length + MORE_ROWS });
  draw(currentPosition());
}

// With no row to move from, start at the first that has not scrolled away.
function moveInGrid(step) {
  const current = rowLinks().indexOf(currentRowLink());
  const top = byId("top").offsetHeight;
  const next = current < 0 ? rowLinks().findIndex((link) => link.getBoundingClientRect().top > top) : current + step;
  if (next === rowLinks().length && !byId("more").hidden) showMore();
  const link = rowLinks()[Math.min(Math.max(0, next), rowLinks().length - 1)];
  if (!link) return;
  link.focus({ preventScroll: true });
  link.closest("tr").scrollIntoView({ block: "nearest" });
  setRow(link);
}
