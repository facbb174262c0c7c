// Changes to the selected text: marks around words, signs at the start of lines, and insertions.

export const LIQUID_TAG = /{{.*?}}|{%.*?%}/g;
const LINE_START = /^\s*(?:#{1,6} |- |\d+\. |> )?/;
const ONLY_A_TAG = /^\s*{%[^%]*%}\s*$/;
// In these scripts, a mark inside a word would be sent as typed.
const LETTER = /[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\d]/u;

function tagAround(state, position) {
  const line = state.doc.lineAt(position);
  return [...line.text.matchAll(LIQUID_TAG)]
    .map((tag) => ({ from: line.from + tag.index, to: line.from + tag.index + tag[0].length }))
    .find(({ from, to }) => from < position && position < to);
}

// The selection without the space around it, widened so that it cuts no Liquid tag in two.
export function selected(state) {
  let { from, to } = state.selection.main;
  if (from === to) from = to = tagAround(state, to)?.to ?? to;
  const text = state.sliceDoc(from, to);
  if (text.trim()) {
    from += text.length - text.trimStart().length;
    to -= text.length - text.trimEnd().length;
    [from, to] = [tagAround(state, from)?.from ?? from, tagAround(state, to)?.to ?? to];
  }
  return { from, to, text: state.sliceDoc(from, to) };
}

function linesOf({ doc }, { from, to }) {
  const lines = [];
  for (let number = doc.lineAt(from).number; number <= doc.lineAt(to).number; number++) lines.push(doc.line(number));
  return lines.length > 1 ? lines.filter(({ text }) => text.trim() && !ONLY_A_TAG.test(text)) : lines;
}

function change(view, changes, selection) {
  view.dispatch({ changes, selection, scrollIntoView: true, userEvent: "input" });
  view.focus();
}

export function insert(view, text, { from, to } = selected(view.state)) {
  change(view, { from, to, insert: text }, { anchor: from + text.length });
}

// With an empty line on each side. Selected text stays, since the block does not stand for it.
export function insertBlock(view, text) {
  const { state } = view;
  const { to } = selected(state);
  const [before, after] = [state.sliceDoc(0, to), state.sliceDoc(to)];
  const gap = (neighbour, breaks) => (neighbour ? "\n\n".slice(breaks.exec(neighbour)[0].length) : "");
  insert(view, gap(before.slice(-2), /\n*$/) + text + gap(after, /^\n*/), { from: to, to });
}

// Each line's part of the selection, in whole words and without the sign that starts the line.
function wordsIn(state) {
  const { empty, head } = state.selection.main;
  const range = (empty && tagAround(state, head)) || selected(state);
  const isLetter = (position) => position >= 0 && LETTER.test(state.sliceDoc(position, position + 1));
  return linesOf(state, range).map((line) => {
    let from = Math.max(range.from, line.from + LINE_START.exec(line.text)[0].length);
    let to = Math.max(from, Math.min(range.to, line.from + line.text.trimEnd().length));
    const isCursor = from === to;
    while (isLetter(from - 1) && (isCursor || isLetter(from))) from--;
    while (isLetter(to) && (isCursor || isLetter(to - 1))) to++;
    return { from, to };
  });
}

export function toggleMark(view, mark) {
  const { state } = view;
  const size = mark.length;
  const parts = wordsIn(state);
  const { empty, head } = state.selection.main;
  if (empty && state.sliceDoc(head, head + size) === mark) {
    // Pressed again after typing, as in a word processor, it ends the marked words.
    const isUnused = head >= size && state.sliceDoc(head - size, head) === mark;
    return isUnused ? change(view, { from: head - size, to: head + size }) : change(view, [], { anchor: head + size });
  }
  if (parts.length === 1 && parts[0].from === parts[0].to) {
    const [{ from }] = parts;
    return change(view, { from, insert: mark + mark }, { anchor: from + size });
  }
  const changes = state.changes(parts.flatMap(({ from, to }) => {
    const text = state.sliceDoc(from, to);
    const isMarked = (outer) => outer.length > 2 * size && outer.startsWith(mark) && outer.endsWith(mark);
    const remove = (start, end) => [{ from: start, to: start + size }, { from: end - size, to: end }];
    if (isMarked(text)) return remove(from, to);
    if (from >= size && isMarked(state.sliceDoc(from - size, to + size))) return remove(from - size, to + size);
    // Marks do not nest, so those inside the selection give way.
    const inside = mark === "**" ? [...text.replace(LIQUID_TAG, (tag) => " ".repeat(tag.length)).matchAll(/\*\*/g)] : [];
    const removed = inside.length % 2 ? [] : inside.map(({ index }) => ({ from: from + index, to: from + index + size }));
    return [{ from, insert: mark }, ...removed, { from: to, insert: mark }];
  }));
  change(view, changes, parts.length ? { anchor: changes.mapPos(parts[0].from, 1), head: changes.mapPos(parts.at(-1).to, -1) } : undefined);
}

export function toggleLineStart(view, sign) {
  const { state } = view;
  const lines = linesOf(state, selected(state)).map(({ from, text }) => ({ from, start: LINE_START.exec(text)[0] }));
  const isSet = lines.every(({ start }) => start.trimStart() === sign);
  const changes = state.changes(lines.map(({ from, start }) => ({
    from: from + start.length - start.trimStart().length,
    to: from + start.length,
    insert: isSet ? "" : sign,
  })));
  change(view, changes, state.selection.map(changes, 1));
}

// Enter starts the next item of a list, or ends the list after an empty item.
export function continueList(view) {
  const { empty, head } = view.state.selection.main;
  const line = view.state.doc.lineAt(head);
  const [start] = /^ *- /.exec(line.text) ?? [];
  if (!start || !empty || head < line.from + start.length) return false;
  if (line.text === start) insert(view, "\n", line);
  else insert(view, `\n${start}`, { from: head, to: head });
  return true;
}
