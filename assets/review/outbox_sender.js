// On every page but Review: delivers the decisions that were still on their way when the coder left it.
export default function (component) {
  const root = component.parentElement;
  root.outbox ??= new Outbox(component.data.project);
  root.outbox.connect(component, () => root.isConnected);
}
