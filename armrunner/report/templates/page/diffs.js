// What each arm left, against what was expected.

function diffs(block) {
  const card = ({ diff }, index) =>
    diff &&
    el(
      "section",
      { class: "card diff", id: `diff-${index}`, tabindex: -1 },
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
          el("span", { class: "exact" }, before, changed && el("mark", {}, changed), after),
        );
  return [
    el("h3", { class: "file" }, el("code", {}, breakable(file.path)), el("span", { class: "tag" }, file.kind)),
    file.lines.map(line),
    file.note && exact("p", "foot", file.note),
  ];
}
