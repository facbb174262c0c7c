// The buttons above a box. They are one stop for Tab, and the arrow keys move among them.

import { askForClause, askForCondition, askForField, askForImage, askForLink, askForTable } from "./dialogs.js";
import { toggleLineStart, toggleMark } from "./formatting.js";

const TOOLS = [
  { label: "Bold", modes: ["markup"], key: "b", run: (view) => toggleMark(view, "**") },
  { label: "Italics", modes: ["markup"], key: "i", run: (view) => toggleMark(view, "_") },
  { label: "Heading", modes: ["markup"], run: (view) => toggleLineStart(view, "## ") },
  { label: "List", modes: ["markup"], run: (view) => toggleLineStart(view, "- ") },
  { label: "Link", modes: ["markup"], key: "k", run: askForLink },
  { label: "Table", modes: ["markup"], run: askForTable },
  { label: "Image", modes: ["markup", "html"], run: askForImage },
  { label: "Field", modes: ["markup", "html", "text", "line"], run: askForField },
  { label: "Clause", modes: ["markup", "html", "text"], run: askForClause },
  { label: "Condition", modes: ["markup", "html", "text", "line"], run: askForCondition },
];

function toolsFor(mode) {
  return TOOLS.filter(({ modes }) => modes.includes(mode));
}

export function shortcuts(mode) {
  return toolsFor(mode).filter(({ key }) => key).map(({ key, run }) => ({
    key: `Mod-${key}`,
    run(view) {
      run(view, mode);
      return true;
    },
  }));
}

export function toolbar(view, mode, label) {
  const bar = Object.assign(document.createElement("div"), { className: "wording-tools", role: "toolbar", ariaLabel: "Insert or format" });
  bar.setAttribute("aria-controls", view.contentDOM.id);
  bar.setAttribute("aria-describedby", label.id);
  const buttons = toolsFor(mode).map((tool, index) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: tool.label, tabIndex: index ? -1 : 0 });
    button.dataset.tool = tool.label.toLowerCase();
    button.addEventListener("click", () => tool.run(view, mode));
    return button;
  });
  bar.append(...buttons);
  bar.addEventListener("keydown", (event) => {
    const at = buttons.indexOf(event.target);
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    const button = buttons.at(next % buttons.length);
    for (const each of buttons) each.tabIndex = each === button ? 0 : -1;
    button.focus();
  });
  return bar;
}
