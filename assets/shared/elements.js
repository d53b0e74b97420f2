const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8f7fd6", "#b5a600", "#7f7f7f"];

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
