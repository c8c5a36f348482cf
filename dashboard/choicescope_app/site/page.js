// Starts Python in a worker, shows its document, and passes on the changes that each side makes.
{
  const { src, dataset } = document.currentScript
  const screen = document.querySelector("#starting")
  const bar = screen.querySelector("progress")
  const worker = new Worker(new URL("worker.js", src), { type: "module" })
  // Bokeh's and Panel's scripts load meanwhile.
  const scripts = new Promise((done) => addEventListener("DOMContentLoaded", done))
  let shown

  const arrays = (buffers) => new Map([...buffers].map(([id, bytes]) => [id, bytes.buffer]))

  async function show({ json, buffers }) {
    await scripts
    const { Document, DocumentEventBatch } = Bokeh.require("document")
    const { Buffer } = Bokeh.require("core/serialization/buffer")
    const inline = (_, value) => (value instanceof Buffer ? value.to_base64() : value)
    const doc = Document.from_json(JSON.parse(json), [], arrays(buffers))
    doc.on_change((change) => {
      const all = change instanceof DocumentEventBatch ? change.events : [change]
      const events = all.filter((event) => change.sync && event.sync)
      if (events.length) worker.postMessage(JSON.stringify(doc.create_json_patch(events), inline))
    }, true)
    const places = doc.all_roots.map(({ name }) => document.querySelector(`[data-root=${name}]`))
    await Bokeh.embed.add_document_standalone(doc, document.body, places)
    screen.remove()
    return doc
  }

  worker.onerror = ({ message }) => cannotStart(message)
  worker.onmessage = async ({ data }) => {
    if (data.progress) bar.value = data.progress
    else if (data.failure) cannotStart(data.failure)
    else if (!shown) (shown = show(data)).catch(cannotStart)
    else (await shown).apply_json_patch(JSON.parse(data.json), arrays(data.buffers))
  }
  worker.postMessage({
    runtime: new URL(`${dataset.runtime}/`, location).href,
    size: Number(dataset.size),
    query: location.search.slice(1),
  })
}
