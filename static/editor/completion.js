// Completes fields, filters, tags and clauses inside {{ }} and {% %}.

import { startCompletion } from "../vendor/codemirror.js";
import { fieldsAfter, openLoops, vocabulary } from "./vocabulary.js";

const OPEN_TAG = /{([{%])-?((?:(?![%}]}|{[{%])[^\n])*)$/;
const WORD = /[\p{L}\p{N}_.-]*$/u;
const ASSIGNED = /{%-?\s*(?:assign|capture)\s+([\w-]+)/g;
const OPENING_TAGS = ["if", "elsif", "unless", "case", "when", "for", "assign", "capture", "render"];
const WHOLE_TAGS = ["else", "endif", "endunless", "endcase", "endfor", "endcapture", "break", "continue"];
const USUAL_FILTERS = ["date", "time", "money", "number", "default"];

// Puts `text` in place of the typed word, or `withEnd` if the tag is not closed yet.
function closing(text, withEnd) {
  return (view, _, from, to) => {
    const isClosed = /^[^{]*[%}]}/.test(view.state.sliceDoc(to, view.state.doc.lineAt(to).to));
    const space = /[{%]/.test(view.state.sliceDoc(from - 1, from)) ? " " : "";
    const insert = space + (isClosed ? text : withEnd);
    view.dispatch({ changes: { from, to, insert }, selection: { anchor: from + insert.length }, userEvent: "input.complete" });
  };
}

function continuing(text) {
  return (view, ...rest) => {
    closing(text, text)(view, ...rest);
    startCompletion(view);
  };
}

function clauseOptions(quote) {
  return vocabulary.clauses.map(({ key, excerpt }) => ({
    label: key,
    detail: excerpt,
    apply: quote ? closing(key, `${key}${quote} %}`) : closing(`"${key}"`, `"${key}" %}`),
  }));
}

function fieldOptions(before, statement, isOutput) {
  const wantsList = /^for\s/.test(statement);
  const fields = fieldsAfter(before).filter(({ kind }) => !wantsList || kind === "list");
  const options = fields.map(({ name, usage, example, kind }) => {
    // A field that starts an output brings its usual filter.
    const isWhole = isOutput && !statement && kind !== "list";
    const whole = usage.startsWith("{{ ") ? usage.slice(3) : `${name} }}`;
    return { label: name, detail: kind === "list" ? "a list" : example, apply: closing(name, isWhole ? whole : name), boost: 1 };
  });
  const ofLoop = openLoops(before).length && !wantsList ? ["forloop.index", "forloop.first", "forloop.last"] : [];
  const assigned = [...before.matchAll(ASSIGNED)].map(([, name]) => name);
  return [...options, ...[...new Set([...assigned, ...ofLoop])].map((label) => ({ label }))];
}

function optionsAfter(before, statement, isOutput) {
  const clause = !isOutput && /^render\s+(["']?)$/.exec(statement);
  if (clause) return clauseOptions(clause[1]);
  const isQuoted = /["']/.test(statement.replace(/"[^"]*"|'[^']*'/g, ""));
  if (isQuoted) return [];
  if (/\|\s*$/.test(statement)) {
    return vocabulary.filters.map((label) => ({ label, boost: Number(USUAL_FILTERS.includes(label)) }));
  }
  if (!isOutput && !statement) {
    return [
      ...OPENING_TAGS.map((label) => ({ label, apply: continuing(`${label} `) })),
      ...WHOLE_TAGS.map((label) => ({ label, apply: closing(label, `${label} %}`) })),
    ];
  }
  const wantsValue = !statement || /(?:\b(?:if|elsif|unless|case|when|in|and|or|contains)\s|[=<>:,])\s*$/.test(statement);
  return wantsValue ? fieldOptions(before, statement, isOutput) : [];
}

export function complete({ state, pos }) {
  const tag = OPEN_TAG.exec(state.sliceDoc(Math.max(state.doc.lineAt(pos).from, pos - 500), pos));
  if (!tag) return null;
  const [word] = WORD.exec(tag[2]);
  const statement = tag[2].slice(0, tag[2].length - word.length).trimStart();
  const [rest] = /^[\p{L}\p{N}_.-]*/u.exec(state.sliceDoc(pos, pos + 100));
  // Inside a word, a completion would leave the word's end behind.
  if (rest) return null;
  return { from: pos - word.length, options: optionsAfter(state.sliceDoc(0, pos), statement, tag[1] === "{") };
}
