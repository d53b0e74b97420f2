// Users' text only ever goes into the page as text nodes.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function folded(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

function percent(probability) {
  if (probability === undefined) return "";
  return probability < 0.01 ? "<1%" : probability > 0.99 ? ">99%" : `${Math.round(probability * 100)}%`;
}

// Replaces the options only if they differ, so that an open list stays open.
function setOptions(select, options, value) {
  const wanted = JSON.stringify(options);
  if (select.dataset.options !== wanted) {
    select.replaceChildren(...options.map(([value, title]) => element("option", { value }, title)));
    select.dataset.options = wanted;
  }
  if (select.value !== String(value)) select.value = value;
}
