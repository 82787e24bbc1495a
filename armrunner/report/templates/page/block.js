// One task and attempt: its heading at once, and its outcomes, diffs and traces when they have loaded.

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

// Resolves to a function that draws the rest, as the reader may have moved on by then.
async function beginBlock() {
  const number = data.tasks.findIndex((task) => task.id === view.task);
  const task = data.tasks[number];
  byId("block").replaceChildren(backLink());
  if (!task) return () => byId("block").append(notice(`This run has no task ${view.task}.`));
  const attempt = task.marks[0][view.attempt - 1] ? Number(view.attempt) : task.opensAt;
  byId("block").replaceChildren(...present(blockHeader(task, attempt)));
  const block = await loadBlock(`${number}-${attempt}`);
  return () => {
    foldsDrawn = 0;
    const body = block
      ? [outcomes(block), diffs(block), traces(block), inATerminal(task, attempt)]
      : whyNotLoaded(task, number, attempt);
    byId("block").append(...present(body));
  };
}

function inATerminal(task, attempt) {
  const show = command("show", task.id, "--attempt", String(attempt), "--full");
  return el("p", { class: "hint" }, "To read this in a terminal, with nothing left out: ", show);
}

function whyNotLoaded(task, number, attempt) {
  if (/^-+$/.test(attemptMarks(task)[attempt - 1])) return notice("This attempt has not been run.");
  const hasAnother = attempt !== task.opensAt && data.blocks.includes(`${number}-${task.opensAt}`);
  const reasons = task.why.map(([reason, arms]) => reasonLine(arms, data.reasons[reason]));
  return [
    reasons.length > 0 &&
      el("div", { class: "card reasons" }, el("h2", {}, "Why it did not pass, over all attempts"), reasons),
    notice(
      "These traces are not part of this page",
      data.isBundle ? ", as a bundle holds none." : [". With the run folder at hand, ", command("view"), " adds them. "],
      hasAnother && el("a", { href: linkTo({ task: task.id }) }, `Attempt ${task.opensAt} is here.`),
    ),
  ];
}

function backLink() {
  return el("a", { id: "back", class: "button", href: linkTo({ row: view.task }) }, "← Tasks");
}

// The tasks that Previous and Next go through: the filtered grid's, unless a link led to a task outside it.
function neighbours() {
  const listed = listedTasks();
  const tasks = listed.some((task) => task.id === view.task) ? listed : data.tasks;
  return { tasks, index: tasks.findIndex((task) => task.id === view.task) };
}

function moveToTask(step) {
  const { tasks, index } = neighbours();
  if (!tasks[index + step]) return;
  amend({ task: tasks[index + step].id, attempt: null, at: null, toggled: null });
  draw(null);
}

function blockHeader(task, attempt) {
  const { tasks, index } = neighbours();
  const neighbour = (id, label, other) =>
    el("a", { id, class: "button", href: other && linkTo({ task: other.id }), "aria-disabled": !other }, label);
  const attempts = attemptMarks(task).map((marks, before) =>
    el(
      "a",
      { href: linkTo({ task: task.id, attempt: before + 1 }), "aria-current": before + 1 === attempt },
      `#${before + 1} `,
      [...marks].map((mark) => el("span", { class: `sign ${statusClass(mark)}` }, MARKS[mark][0])),
    ),
  );
  return [
    el(
      "div",
      { class: "toolbar" },
      backLink(),
      el(
        "div",
        { class: "subject" },
        el("h1", { class: "name", tabindex: -1 }, breakable(task.id)),
        task.family !== task.id && el("span", { class: "tag name" }, breakable(task.family)),
      ),
      el("span", { class: "hint place" }, `${index + 1} of ${tasks.length}`),
      neighbour("previous", "Previous", tasks[index - 1]),
      neighbour("next", "Next", tasks[index + 1]),
    ),
    attempts.length > 1 && el("nav", { class: "segments", "aria-label": "Attempt" }, attempts),
  ];
}
