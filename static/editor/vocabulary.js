// The fields, filters, clauses and images that the page offers, and which fields can be used at a place in the text.

export const vocabulary = JSON.parse(document.getElementById("wording-vocabulary").textContent);

const LOOP = /{%-?\s*(?:for\s+(\S+)\s+in\s+([^\s%]+)|endfor)/g;

// A field of a list's items has [] in its path. This gives those of `list` under the name of a loop's item.
export function itemFields(list, name) {
  const prefix = `${list}[]`;
  return vocabulary.fields
    .filter(({ path }) => path.startsWith(prefix) && !path.includes("[]", prefix.length))
    .map((field) => ({ ...field, name: name + field.path.slice(prefix.length), usage: field.usage.replaceAll(prefix, () => name) }));
}

// The loops that are open at the end of `text`, outermost first, each with the path of its list.
export function openLoops(text) {
  const loops = [];
  for (const [, name, list] of text.matchAll(LOOP)) {
    if (!name) {
      loops.pop();
      continue;
    }
    const [head] = list.split(".");
    const outer = loops.findLast((loop) => loop.name === head);
    loops.push({ name, list: outer ? `${outer.list}[]${list.slice(head.length)}` : list });
  }
  return loops;
}

export function fieldsAfter(text) {
  return [
    ...openLoops(text).reverse().flatMap(({ list, name }) => itemFields(list, name)),
    ...vocabulary.fields.filter(({ path }) => !path.includes("[]")).map((field) => ({ ...field, name: field.path })),
  ];
}

// As in "Order: due date" for order.due_date.
export function inWords(name) {
  const words = name.replaceAll(".", ": ").replace(/[_-]+/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}
