// Puts CodeMirror in place of each box with data-wording. The box stays in its form, hidden, and holds the text.

import {
  Decoration, Direction, EditorState, EditorView, LanguageSupport, MatchDecorator, StreamLanguage, ViewPlugin,
  autocompletion, classHighlighter, history, historyKeymap, insertNewline, keymap, lineNumbers, lintGutter, liquid,
  setDiagnostics, standardKeymap, syntaxHighlighting,
} from "../vendor/codemirror.js";
import { complete } from "./completion.js";
import { LIQUID_TAG, continueList } from "./formatting.js";
import { shortcuts, toolbar } from "./toolbar.js";

// Liquid's mode reads the text between its tags as HTML, unless it is given another language.
const PLAIN = new LanguageSupport(StreamLanguage.define({ token: (stream) => stream.skipToEnd() }));

function marking(regexp, decoration, provide) {
  const matcher = new MatchDecorator({ regexp, decoration });
  return ViewPlugin.define((view) => ({
    marks: matcher.createDeco(view),
    update(update) {
      this.marks = matcher.updateDeco(update, this.marks);
    },
  }), { provide: (plugin) => provide.map((facet) => facet.of((view) => view.plugin(plugin)?.marks ?? Decoration.none)) });
}

// A tag reads from left to right, also in Arabic or Hebrew text.
const tags = marking(
  new RegExp(LIQUID_TAG),
  ([tag]) => Decoration.mark({
    class: tag.startsWith("{{") ? "wording-field" : "wording-tag",
    attributes: { dir: "ltr", spellcheck: "false" },
    bidiIsolate: Direction.LTR,
  }),
  [EditorView.outerDecorations, EditorView.bidiIsolatedRanges],
);
const markup = marking(
  /^#{1,6} .*|\*\*[^\s*][^*]*\*\*|(\[[^[\]]*\]\([^()]*\))/g,
  ([, link]) => Decoration.mark({ class: link ? "wording-link" : "wording-bold" }),
  [EditorView.decorations],
);

// As in the input that it replaces, Enter sends the form and pasted line breaks become spaces.
function oneLine(box) {
  return [
    keymap.of([{ key: "Enter", run: () => box.form.querySelector("button:not([type=button])").click() ?? true }]),
    EditorState.transactionFilter.of((transaction) => {
      if (transaction.newDoc.lines === 1) return transaction;
      const breaks = [...transaction.newDoc.toString().matchAll(/\n/g)];
      return [transaction, { changes: breaks.map(({ index }) => ({ from: index, to: index + 1, insert: " " })), sequential: true }];
    }),
  ];
}

function enhance(box) {
  const mode = box.matches("input") ? "line" : box.dataset.wording;
  const { id, labels: [label] } = box;
  const hadFocus = document.activeElement === box;
  const frame = Object.assign(document.createElement("div"), { className: `wording wording-${mode}` });
  const problems = Object.assign(document.createElement("ul"), { className: "wording-problems", id: `${id}_problems` });
  frame.style.setProperty("--rows", box.rows ?? 1);
  // The label, and links to the box, now lead to the editor.
  box.removeAttribute("id");
  label.id = `${id}_label`;
  const view = new EditorView({
    doc: box.value,
    extensions: [
      liquid(mode === "html" ? {} : { base: PLAIN }).language,
      syntaxHighlighting(classHighlighter),
      tags,
      mode === "markup" ? [markup, keymap.of([{ key: "Enter", run: continueList }])] : [],
      mode === "line" ? oneLine(box) : [lineNumbers(), lintGutter()],
      history(),
      autocompletion({ override: [complete], icons: false }),
      // Tab is left to the browser, so that it moves on.
      keymap.of([...shortcuts(mode), { key: "Enter", run: insertNewline, shift: insertNewline }, ...standardKeymap, ...historyKeymap]),
      EditorView.lineWrapping,
      EditorView.editorAttributes.of({ dir: box.dir === "rtl" ? "rtl" : "ltr" }),
      EditorView.contentAttributes.of({
        id,
        tabindex: "0",
        spellcheck: String(mode !== "html"),
        ...(box.lang && { lang: box.lang }),
        "aria-labelledby": label.id,
        "aria-describedby": `${box.getAttribute("aria-describedby") ?? ""} ${problems.id}`.trim(),
        "aria-invalid": box.ariaInvalid ?? "false",
        "aria-multiline": String(mode !== "line"),
      }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (!docChanged) return;
        box.value = state.doc.toString();
        box.dispatchEvent(new Event("input", { bubbles: true }));
      }),
    ],
  });
  frame.append(toolbar(view, mode, label), view.dom);
  box.after(frame, problems);
  box.hidden = true;
  label.addEventListener("click", () => view.focus());
  if (hadFocus) view.focus();
  return [id, { view, problems }];
}

const editors = new Map([...document.querySelectorAll("[data-wording]")].map(enhance));

function lineOf({ state: { doc } }, number) {
  return doc.line(Math.min(Number(number) || 1, doc.lines));
}

// The words that the message quotes, if the line has them once, or else the whole line.
function diagnostic(view, { dataset, textContent: message }) {
  const line = lineOf(view, dataset.line);
  const quoted = [...message.matchAll(/“(.+?)”/g)].map(([, words]) => words).find((words) => line.text.split(words).length === 2);
  const from = line.from + (quoted ? line.text.indexOf(quoted) : 0);
  return { from, to: quoted ? from + quoted.length : line.to, severity: "error", message };
}

function markProblems() {
  for (const [id, { view, problems }] of editors) {
    const found = [...document.querySelectorAll(`[data-problem-for="${id}"]`)];
    const onLines = found.filter(({ dataset }) => dataset.line);
    view.dispatch(setDiagnostics(view.state, onLines.map((problem) => diagnostic(view, problem))));
    // Also in words, since a finger or a keyboard cannot point at a mark.
    problems.replaceChildren(...found.map(({ dataset, textContent }) => Object.assign(document.createElement("li"), {
      textContent: dataset.line && view.state.doc.lines > 1 ? `Line ${dataset.line}: ${textContent}` : textContent,
    })));
  }
}

markProblems();
document.addEventListener("htmx:afterSwap", markProblems);

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-line]");
  const view = link && editors.get(link.hash.slice(1))?.view;
  if (!view) return;
  event.preventDefault();
  view.dom.closest("details")?.setAttribute("open", "");
  const { from, to } = lineOf(view, link.dataset.line);
  view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
  view.focus();
});
