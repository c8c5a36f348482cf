// Runs Python off the page's thread, which stays free to paint and to time the rings.
const report = (progress) => postMessage({ progress })
const fail = (error) => postMessage({ failure: error.message })

onmessage = ({ data }) => start(data).catch(fail)

async function start({ runtime, size, query }) {
  let received = 0
  const count = (bytes) => report((0.5 * (received += bytes)) / size)
  const archives = Promise.all([`${runtime}python.bin`, "app.bin"].map((url) => download(url, count)))
  archives.catch(fail)
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all([
    import(`${runtime}pyodide.js`),
    import(`${runtime}pyodide.asm.js`),
  ])
  const python = await loadPyodide({
    createPyodideModule,
    indexURL: runtime,
    // The standard library and all packages are in the archives, already compiled.
    stdLibURL: "data:,",
    fsInit: async (files) => (await archives).forEach((archive) => unpack(archive, files)),
    env: { PYTHONPATH: "/library:/packages", PANEL_CDN_ROOT: runtime },
  })
  // Looking for garbage among the classes that the libraries define would only waste time.
  python.runPython("import gc; gc.disable()")
  // So would the signature that Bokeh works out for each class, which only `help` reads.
  python.runPython("from bokeh.model import Model; del Model.__init_subclass__")
  for (const [name, progress] of [["numpy", 0.6], ["bokeh.models", 0.7], ["panel", 0.8]]) {
    report(progress)
    python.pyimport(name)
  }
  report(0.9)
  const send = (json, buffers) => postMessage({ json, buffers: new Map(Object.entries(buffers.toJs())) })
  const { visit } = python.pyimport("choicescope_app.site.visit")
  const connection = visit(query, new URL("app.css", location).href, send)
  python.runPython("gc.freeze(); gc.enable()")
  onmessage = ({ data }) => connection.receive(data)
}

async function download(url, count) {
  const response = await fetch(url)
  if (!response.ok) throw new Error(`${response.url} is missing (${response.status}).`)
  const counter = new TransformStream({
    transform(chunk, next) {
      count(chunk.length)
      next.enqueue(chunk)
    },
  })
  const stream = response.body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"))
  return new Uint8Array(await new Response(stream).arrayBuffer())
}

function unpack(archive, files) {
  let at = archive.indexOf(10) + 1
  for (const [name, size] of JSON.parse(new TextDecoder().decode(archive.subarray(0, at)))) {
    files.mkdirTree(`/${name.slice(0, name.lastIndexOf("/"))}`)
    files.writeFile(`/${name}`, archive.subarray(at, (at += size)), { canOwn: true })
  }
}

// Pyodide would wait for ever on a browser that cannot compile it, or a host that mislabels it.
const { instantiate, instantiateStreaming } = WebAssembly
WebAssembly.instantiateStreaming = async (pending, imports) => {
  try {
    const response = await pending
    return await (response.headers.get("Content-Type") == "application/wasm"
      ? instantiateStreaming(response, imports)
      : instantiate(await response.arrayBuffer(), imports))
  } catch (error) {
    fail(error)
    throw error
  }
}
