// The buttons that ask a question first. Each has a <template> in wording_editor.html, and writes the syntax.

import { insert, insertBlock, selected } from "./formatting.js";
import { fieldsAfter, inWords, itemFields, openLoops, vocabulary } from "./vocabulary.js";

// An answer that cannot be used, with the name of its box.
class Unusable extends Error {
  constructor(box, message) {
    super(message);
    this.box = box;
  }
}

// `update` runs at first and after each change. `finish` gets the answers, and returns the edit to make.
function ask(view, name, { prepare, update, finish }) {
  const dialog = document.importNode(document.getElementById("dialog-frame").content.firstElementChild, true);
  const form = dialog.querySelector("form");
  form.prepend(document.importNode(document.getElementById(`dialog-${name}`).content, true));
  const boxes = form.elements;
  prepare(boxes, form);
  update?.(boxes);
  form.addEventListener("input", () => {
    for (const box of boxes) box.setCustomValidity("");
    update?.(boxes);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    try {
      const edit = finish(Object.fromEntries(new FormData(form)));
      dialog.close();
      edit();
    } catch (error) {
      if (!(error instanceof Unusable)) throw error;
      boxes[error.box].setCustomValidity(error.message);
      form.reportValidity();
    }
  });
  dialog.querySelector("[data-cancel]").addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  // Closing gives the focus back to where it was.
  view.focus();
  dialog.showModal();
}

function show(box, isShown) {
  box.closest(".field").hidden = box.disabled = !isShown;
}

function offer(select, choices) {
  select.append(...choices.map(([value, label]) => new Option(label, value)));
}

// Without anything to choose from, the dialog says where to add it.
function offerOrExplain(form, select, choices) {
  offer(select, choices);
  if (choices.length) return;
  form.querySelector("[data-if-none]").hidden = false;
  for (const part of form.querySelectorAll(".field, .primary")) part.hidden = true;
}

function textBefore({ state }) {
  return state.sliceDoc(0, selected(state).from);
}

function fieldChoices(fields) {
  return fields.map(({ name, example, kind }) => {
    const note = kind === "list" ? "a list" : example && `such as ${example}`;
    return [name, note ? `${inWords(name)} (${note})` : inWords(name)];
  });
}

function loopOver(view, list) {
  const depth = openLoops(textBefore(view)).length;
  const item = depth ? `item${depth + 1}` : "item";
  const columns = itemFields(list.path, item).filter(({ kind }) => kind !== "list");
  return {
    start: `{% for ${item} in ${list.name} %}`,
    headings: columns.map(({ name }) => inWords(name.slice(item.length + 1) || list.name)),
    cells: columns.length ? columns.map(({ usage }) => usage) : [`{{ ${item} }}`],
  };
}

export function askForField(view, mode) {
  const fields = fieldsAfter(textBefore(view));
  ask(view, "field", {
    prepare: (boxes, form) => offerOrExplain(form, boxes.field, fieldChoices(fields)),
    finish(answers) {
      const field = fields.find(({ name }) => name === answers.field);
      if (field.kind !== "list") return () => insert(view, field.usage);
      const { start, cells } = loopOver(view, field);
      if (mode === "markup") return () => insertBlock(view, `${start}\n- ${cells.join(", ")}\n{% endfor %}`);
      return () => insert(view, `${start}${cells.join(" ")}{% unless forloop.last %}, {% endunless %}{% endfor %}`);
    },
  });
}

export function askForClause(view, mode) {
  ask(view, "clause", {
    prepare: (boxes, form) => offerOrExplain(form, boxes.clause, vocabulary.clauses.map(({ key }) => [key, inWords(key)])),
    update({ clause, excerpt }) {
      excerpt.value = vocabulary.clauses.find(({ key }) => key === clause.value)?.excerpt ?? "";
    },
    finish: ({ clause }) => () => (mode === "markup" ? insertBlock : insert)(view, `{% render "${clause}" %}`),
  });
}

// Markup ends an address at a space or a bracket.
function encoded(address) {
  return address.replace(/[ ()<>"]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
}

function withoutBrackets(box, words) {
  if (/[[\]]/.test(words)) throw new Unusable(box, "Leave out square brackets here.");
  return words.trim();
}

function linkTarget(typed) {
  if (/^(https?:\/\/|mailto:|tel:)\S/i.test(typed)) return typed.includes("{{") ? typed : encoded(typed);
  if (/^[^\s@/:]+@[^\s@/]+\.[^\s@/]+$/.test(typed)) return `mailto:${encoded(typed)}`;
  if (/^\+?[\d ()./-]{5,}$/.test(typed)) return `tel:${typed.replace("(0)", "").replace(/[^\d+]/g, "")}`;
  if (/^[^\s/:]+\.[^\s/:]+(?:[/?#]|$)/.test(typed)) return linkTarget(`https://${typed}`);
  throw new Unusable("address", "Write a web address such as example.com/terms, an email address or a phone number.");
}

// The link that the selection is in, so that the button changes it.
function linkAround(state, { from, to }) {
  const line = state.doc.lineAt(from);
  return [...line.text.matchAll(/(?<!!)\[([^[\]]*)\]\(([^()]*)\)/g)]
    .map(({ 0: whole, 1: text, 2: address, index }) => ({ from: line.from + index, to: line.from + index + whole.length, text, address }))
    .find((link) => link.from <= from && to <= link.to && from < link.to && link.from < to);
}

export function askForLink(view) {
  const range = linkAround(view.state, selected(view.state)) ?? selected(view.state);
  const links = fieldsAfter(textBefore(view)).filter(({ kind, example }) => kind === "link" || /^https?:\/\//.test(example));
  ask(view, "link", {
    prepare({ words, target, address }) {
      words.value = range.text.replace(/\s+/g, " ");
      offer(target, links.map(({ name }) => [`{{ ${name} }}`, `The recipient's own link: ${inWords(name)}`]));
      show(target, links.length > 0);
      if ([...target.options].some(({ value }) => value === range.address)) target.value = range.address;
      else address.value = range.address ?? "";
    },
    update: ({ target, address }) => show(address, !target.value),
    finish({ words, target, address }) {
      const leadsTo = target || (address.startsWith("{{") ? address : linkTarget(address.trim()));
      const link = `[${withoutBrackets("words", words)}](${leadsTo})`;
      return () => insert(view, link, range);
    },
  });
}

export function askForImage(view, mode) {
  ask(view, "image", {
    prepare: (boxes, form) => offerOrExplain(form, boxes.image, vocabulary.images.map((name) => [name, name])),
    finish({ image, description }) {
      const source = `image:${encoded(image)}`;
      const alt = description.trim().replaceAll("&", "&amp;").replaceAll('"', "&quot;");
      const written = mode === "html" ? `<img src="${source}" alt="${alt}">` : `![${withoutBrackets("description", description)}](${source})`;
      return () => insert(view, written);
    },
  });
}

export function askForTable(view) {
  const lists = fieldsAfter(textBefore(view)).filter(({ kind }) => kind === "list");
  const row = (cells) => `| ${cells.join(" | ")} |`;
  const head = (headings) => [row(headings), `|${"---|".repeat(headings.length)}`];
  ask(view, "table", {
    prepare({ list }) {
      offer(list, lists.map(({ name }) => [name, `One for each item of ${inWords(name)}`]));
      show(list, lists.length > 0);
    },
    update({ list, headings, rows }) {
      for (const box of [headings, rows]) show(box, !list.value);
    },
    finish({ list, headings, rows }) {
      if (list) {
        const loop = loopOver(view, lists.find(({ name }) => name === list));
        const titles = loop.headings.length ? loop.headings : [inWords(list)];
        return () => insertBlock(view, [...head(titles), loop.start, row(loop.cells), "{% endfor %}"].join("\n"));
      }
      const titles = headings.split(/[\n|]/).map((each) => each.trim()).filter(Boolean);
      if (!titles.length) throw new Unusable("headings", "Write at least one heading.");
      return () => insertBlock(view, [...head(titles), ...Array(Number(rows)).fill(row(titles.map(() => " ")))].join("\n"));
    },
  });
}

// What can be asked of a field, in words and in Liquid. One that ends in an operator takes a value.
function testsFor({ kind, name }) {
  const given = { "is given": `${name} != blank`, "is not given": `${name} == blank` };
  const equal = { is: `${name} ==`, "is not": `${name} !=` };
  if (kind === "answer") return { "is yes": name, "is no": `${name} != true` };
  if (kind === "list") return { "has items": `${name} != blank`, "has no items": `${name} == blank` };
  if (isNumber(kind)) return { "is more than": `${name} >`, "is less than": `${name} <`, ...equal, ...given };
  return { ...given, ...equal };
}

function isNumber(kind) {
  return ["money", "number", "whole"].includes(kind);
}

function literal({ kind }, value) {
  if (isNumber(kind)) {
    if (!/^-?\d+(\.\d+)?$/.test(value)) throw new Unusable("value", "Write a number with a point and no separators, as in 1250.50.");
    return value;
  }
  // Liquid's quoted text has no escapes.
  const quote = ['"', "'"].find((each) => !value.includes(each));
  if (!quote || value.includes("%}")) throw new Unusable("value", "A value cannot hold both kinds of quotation mark, or %}.");
  return quote + value + quote;
}

export function askForCondition(view, mode) {
  const range = selected(view.state);
  const fields = fieldsAfter(textBefore(view));
  let field;
  ask(view, "condition", {
    prepare(boxes, form) {
      offerOrExplain(form, boxes.field, fieldChoices(fields));
      boxes.words.value = range.text;
    },
    update(boxes) {
      const chosen = fields.find(({ name }) => name === boxes.field.value);
      if (chosen !== field) {
        field = chosen;
        boxes.test.replaceChildren(...Object.entries(testsFor(field)).map(([words, test]) => new Option(words, test)));
        boxes.value.parentElement.querySelector("datalist").replaceChildren(...field.choices.map((choice) => new Option(choice)));
      }
      show(boxes.value, /[=<>]$/.test(boxes.test.value));
    },
    finish({ test, value, words, otherwise }) {
      const condition = value === undefined ? test : `${test} ${literal(field, value.trim())}`;
      const parts = [`{% if ${condition} %}`, words, ...(otherwise.trim() ? ["{% else %}", otherwise] : []), "{% endif %}"];
      // Around list items and table rows the tags take their own lines, so that no empty line is left.
      const isRows = mode === "markup" && /^(- |\d+\. |\|)/.test(words) && view.state.doc.lineAt(range.from).from === range.from;
      return () => insert(view, parts.join(isRows ? "\n" : ""), range);
    },
  });
}
