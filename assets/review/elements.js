// Users' text only ever goes into the page as text nodes.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function folded(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

function percent(chance) {
  if (chance === undefined) return "";
  return chance < 0.01 ? "<1%" : chance > 0.99 ? ">99%" : `${Math.round(chance * 100)}%`;
}

// Only when they differ, so that a list that is open stays so.
function setOptions(select, options, value) {
  const wanted = JSON.stringify(options);
  if (select.dataset.options !== wanted) {
    select.replaceChildren(...options.map(([value, title]) => element("option", { value }, title)));
    select.dataset.options = wanted;
  }
  if (select.value !== String(value)) select.value = value;
}
