// What-if: colours the words of a text as it is typed, and shows each code's probability beside it.
const FOR_COLOUR = "#1f6fd0";
const AGAINST_COLOUR = "#d6402f";
const PAUSE_BEFORE_DELETION = 600; // milliseconds; the search takes longer than a key press
const CODES_IN_PINS = 6;

// What has been typed and pinned outlives a visit to another page. A variant is a text, a question and its answer.
window.surveyCoderWhatIf ??= new Map();

class Editor {
  constructor(root) {
    this.root = root;
    this.asker = new Asker(() => this.nextRequest(), (wish, answer) => this.receive(wish, answer));
    this.listen();
  }

  $(id) {
    return this.root.querySelector(`#${id}`);
  }

  update({ data, setTriggerValue }) {
    const isNewSubject = data.subject !== this.data?.subject;
    Object.assign(this, { data, setTriggerValue });
    this.asker.address = data.address;
    if (!window.surveyCoderWhatIf.has(data.subject)) {
      const now = { ...data.original, text: data.firstEdit ?? data.original.text };
      window.surveyCoderWhatIf.set(data.subject, { original: { ...data.original }, now, pins: [] });
    }
    this.work = window.surveyCoderWhatIf.get(data.subject);
    const { work } = this;
    if (work.model !== data.model) Object.assign(work, { model: data.model, codes: [], followed: [], chosen: null, shown: null });
    for (const variant of [work.original, work.now, ...work.pins]) {
      if (variant.model !== data.model || variant.error) Object.assign(variant, { answer: null, error: null, model: null });
    }
    setOptions(this.$("question"), data.questions, work.now.question);
    this.$("back").hidden = !data.hasCard;
    this.$("figure").hidden = !data.figureName;
    if (isNewSubject) {
      this.$("text").value = work.now.text;
      this.$("text").focus({ preventScroll: true });
    }
    this.render();
    this.asker.ask();
  }

  listen() {
    const text = this.$("text");
    text.oninput = this.$("question").onchange = () => this.edited();
    text.onscroll = () => (this.$("colours").scrollTop = text.scrollTop);
    this.$("reset").onclick = () => this.use(this.work.original);
    this.$("pin").onclick = () => this.pin();
    this.$("back").onclick = () => this.setTriggerValue("back", true);
    this.$("delete").onclick = () => this.use({ ...this.work.now, text: this.work.now.deletion.text });
    this.$("figure").onclick = () => this.downloadFigure();
    this.$("more").onchange = () => this.follow(this.$("more").value);
    this.$("words").onkeydown = (event) => this.moveAmongWords(event);
    this.$("what-if").onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.pin();
      else if (event.key === "Escape" && this.data.hasCard && !event.isComposing) this.$("back").click();
      event.stopPropagation(); // Streamlit cannot see into the component, and would take letters for its shortcuts
    };
  }

  edited() {
    this.work.now = { text: this.$("text").value, question: this.$("question").value };
    this.renderWords();
    this.renderDeletion();
    this.asker.ask();
  }

  use({ text, question }) {
    this.$("text").value = text;
    this.$("question").value = question;
    this.$("text").focus({ preventScroll: true });
    this.edited();
  }

  drop(word, index) {
    const [start, end, gap] = dropping(this.work.now.text, word);
    this.$("text").setRangeText(gap, start, end);
    this.edited();
    this.focusWord(index);
  }

  pin() {
    const { work } = this;
    const isSame = ({ text, question }) => text === work.now.text && question === work.now.question;
    if (!work.now.text.trim() || [work.original, ...work.pins].some(isSame)) return;
    if (work.original.text) work.pins.push(work.now);
    else [work.original, work.now] = [{ ...work.now, answer: null }, { ...work.now, answer: null }];
    this.render();
    this.asker.ask();
  }

  follow(code) {
    if (!this.work.codes.includes(code)) this.work.codes.push(code);
    this.work.followed.push(code);
    this.work.chosen = this.work.chosen === code ? null : code;
    if (!this.work.now.answer?.values.has(code)) this.work.now.answer = null;
    this.render();
    this.asker.ask();
  }

  nextRequest() {
    const { work } = this;
    const variant = [work.original, work.now, ...work.pins].find(({ answer, error }) => !answer && !error);
    if (!variant || !this.root.isConnected) return null;
    const { text, question } = variant;
    return { work, variant, model: this.data.model, request: { text, question, original: work.original.text, codes: work.codes } };
  }

  receive({ work, variant, model }, reply) {
    if (model !== work.model) return;
    variant.model = model;
    variant.error = reply.error;
    if (!reply.error) {
      const values = new Map(reply.values);
      const limit = Math.max(1, ...[...values.values()].map((row) => row.reduce((most, value) => Math.max(most, Math.abs(value)), 0)));
      variant.answer = { ...reply, text: variant.text, values, limit, probabilities: new Map(reply.probabilities) };
      if (variant !== work.original && !work.pins.includes(variant)) work.shown = variant.answer; // even if outdated by now
      if (variant.text.trim()) work.codes = this.codesToList(work, reply);
    }
    if (work === this.work) this.render();
  }

  // The original's likeliest codes and those that the user follows keep their rows. Others are listed while suggested.
  codesToList(work, { suggested, likeliest }) {
    const pinned = work.pins.flatMap(({ answer }) => answer?.suggested ?? []);
    const lasting = work.original.text ? [...(work.original.answer?.suggested ?? []), ...(work.original.answer?.likeliest ?? [])] : likeliest;
    const wanted = new Set([...lasting, ...work.followed, ...pinned, ...suggested]);
    return [...new Set([...work.codes.filter((code) => wanted.has(code)), ...wanted])];
  }

  render() {
    const { work } = this;
    work.shown = work.now.answer ?? work.shown;
    this.$("what-if").dataset.answered = work.now.answer?.text ?? "";
    this.$("error").textContent = work.now.error ?? work.original.error ?? "";
    this.renderWords();
    this.renderCodes();
    this.renderDeletion();
    this.$("pinned").hidden = !work.pins.length;
    const pins = JSON.stringify([work.chosen, [work.original, ...work.pins].map(({ text, question, model }) => [text, question, model])]);
    if (pins === this.pinsDrawn) return;
    this.pinsDrawn = pins;
    renderPins(this.$("pins"), [work.original, ...work.pins], this.pinnedCodes(), {
      use: (variant) => this.use(variant),
      unpin: (variant) => {
        work.pins = work.pins.filter((other) => other !== variant);
        this.$("text").focus({ preventScroll: true });
        this.render();
      },
    });
  }

  pinnedCodes() {
    const suggested = [this.work.original, ...this.work.pins].flatMap(({ answer }) => answer?.suggested ?? []);
    return [...new Set([this.work.chosen, ...suggested, ...this.work.codes].filter(Boolean))].slice(0, CODES_IN_PINS);
  }

  // A code has the colour that it has on the review card, unless a code listed above it has that colour too.
  colourOf(code) {
    const free = new Set(COLOURS);
    for (const listed of this.work.codes) {
      const usual = COLOURS[this.data.codebook.indexOf(listed) % COLOURS.length];
      const colour = free.has(usual) || !free.size ? usual : [...free].at(-1);
      if (listed === code) return colour;
      free.delete(colour);
    }
  }

  renderWords() {
    const { now, shown, chosen } = this.work;
    const words = shown && !now.error ? wordsIn(now.text, shown) : [];
    const hadFocus = [...this.$("words").children].indexOf(this.root.activeElement);
    const pieces = [];
    let end = 0;
    const buttons = words.map((word, index) => {
      const { code, strength } = strongestCode(shown, word.position, chosen ? [chosen] : shown.suggested);
      const typed = now.text.slice(word.start, word.end);
      const mark = element("mark", { className: chosen && strength < -0.1 ? "against" : "" }, typed);
      const title = code ? `${code}: ${shown.values.get(code)[word.position].toFixed(2)}` : "";
      const button = element("button", { title, tabIndex: index ? -1 : 0, onclick: () => this.drop(word, index) }, typed);
      for (const { style } of [mark, button]) {
        style.setProperty("--colour", chosen ? (strength < 0 ? AGAINST_COLOUR : FOR_COLOUR) : code ? this.colourOf(code) : "transparent");
        style.setProperty("--strength", chosen ? Math.abs(strength) : Math.max(strength, 0));
      }
      pieces.push(now.text.slice(end, word.start), mark);
      end = word.end;
      return button;
    });
    this.$("colours").replaceChildren(...pieces, `${now.text.slice(end)}\n`);
    this.$("colours").scrollTop = this.$("text").scrollTop;
    this.$("words").replaceChildren(...buttons);
    if (hadFocus >= 0) this.focusWord(hadFocus);
  }

  focusWord(index) {
    const { children } = this.$("words");
    (children[Math.max(Math.min(index, children.length - 1), 0)] ?? this.$("text")).focus({ preventScroll: true });
  }

  moveAmongWords(event) {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step) this.focusWord([...this.$("words").children].indexOf(event.target) + step);
    else if (event.key === "Delete" || event.key === "Backspace") event.target.click();
    this.root.activeElement?.scrollIntoView({ block: "nearest" });
  }

  renderCodes() {
    const { original, now, shown, codes, chosen } = this.work;
    const hasAnswer = shown?.text.trim() && !now.error;
    const isUnchanged = shown?.text === original.text && now.question === original.question;
    const before = original.text && original.answer && !isUnchanged ? original.answer : shown;
    this.$("summary").textContent = hasAnswer ? describeChange(before, shown) : shown || now.error ? "" : "Loading the model…";
    const list = this.$("codes");
    const listed = hasAnswer ? codes : [];
    // The rows stay in place, so that the focus does and the bars can move.
    if (list.dataset.codes !== JSON.stringify(listed)) {
      list.dataset.codes = JSON.stringify(listed);
      const parts = () => ["tick", "name", "meter", "probability", "change"].map((className) => element("span", { className, dir: "auto" }));
      list.replaceChildren(...listed.map((code) => element("button", { onclick: () => this.follow(code) }, ...parts())));
    }
    listed.forEach((code, index) => {
      const row = list.children[index];
      const [probability, earlier] = [shown, before].map((answer) => answer.probabilities.get(code));
      const points = Math.round(100 * probability) - Math.round(100 * earlier);
      const isSuggested = shown.suggested.includes(code);
      const texts = [isSuggested ? "✓" : "", code, "", percent(probability), points ? `${points > 0 ? "+" : "−"}${Math.abs(points)}` : ""];
      texts.forEach((text, part) => (row.children[part].textContent = text));
      Object.assign(row, { className: isSuggested ? "suggested" : "", ariaPressed: String(code === chosen) });
      Object.entries({ colour: this.colourOf(code), now: probability, before: earlier }).forEach(([name, value]) => row.style.setProperty(`--${name}`, value));
    });
    const others = hasAnswer ? [...shown.probabilities.keys()].filter((code) => !codes.includes(code)) : [];
    setOptions(this.$("more"), [["", "Follow another code…"], ...others.map((code) => [code, code])], "");
    this.$("more").hidden = !others.length;
    const colours = chosen ? `Blue words speak for the chosen code${shown?.signed ? ", and red ones against" : ""}.` : "Each word has the colour of the suggested code (✓) that it speaks for. Click a code to see it alone.";
    this.$("legend").textContent = hasAnswer ? `${colours} The mark on a bar is the original, and the change is in points. Nothing here is stored.` : "";
  }

  renderDeletion() {
    const { now } = this.work;
    const deletion = now.answer && now.deletion?.of === now.answer ? now.deletion : null;
    const none = "No deletion of up to six words was found that takes a suggested code away.";
    this.$("deletion-text").textContent = deletion && now.text.trim() ? (deletion.sentence ? deletion.sentence : none) : "";
    this.$("delete").hidden = !deletion?.sentence;
    clearTimeout(this.timer);
    if (now.answer && !deletion) this.timer = setTimeout(() => this.findDeletion(now), PAUSE_BEFORE_DELETION);
  }

  async findDeletion(variant) {
    const { text, question, answer } = variant;
    const search = (this.search = {});
    const reply = await this.asker.post({ text, question, deletion: true });
    if (this.search !== search || variant !== this.work.now || variant.answer !== answer || reply.error) return;
    if (!reply.stopped) variant.deletion = { ...reply, of: answer };
    this.renderDeletion();
  }

  async downloadFigure() {
    const variants = [this.work.original, ...this.work.pins].map(({ text, question }) => ({ text, question }));
    const { svg, error } = await this.asker.post({ variants, codes: this.pinnedCodes() });
    this.$("error").textContent = error ?? "";
    if (!svg) return;
    const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    element("a", { href, download: this.data.figureName }).click();
  }
}

export default function (component) {
  const root = component.parentElement;
  root.editor ??= new Editor(root);
  root.editor.update(component);
}
