// A plot's title, help and save buttons. The report holds this file too, and calls `fillHeader`.
const { build_view } = Bokeh.require("core/build_views")
const { Serializer } = Bokeh.require("core/serialization/serializer")
const { Deserializer } = Bokeh.require("core/serialization/deserializer")
const { default_resolver } = Bokeh.require("base")
const make = (name, attributes) => new (default_resolver.get(name))(attributes)
const SMALLEST = { width: 560, height: 300 }
const FONT = "Helvetica Neue, Helvetica, Arial, sans-serif"
const NOTE = { size: 12, color: "#626a73", style: "normal" }
const TITLE = { size: 15, color: "#1f2328", style: "bold" }

function widthOf(text, { size, style }) {
  const pen = document.createElement("canvas").getContext("2d")
  pen.font = `${style} ${size}px ${FONT}`
  return pen.measureText(text).width
}

// A canvas does not wrap text, so this breaks it into lines, and makes the plot that much taller.
function write(plot, text, look, side) {
  const lines = []
  for (const word of text.replaceAll(" = ", "\u00a0=\u00a0").split(" ")) {
    const longer = `${lines.at(-1)} ${word}`
    // It starts at the frame, which the widest ticks push this far in.
    if (lines.length && widthOf(longer, look) < plot.width - 130) lines[lines.length - 1] = longer
    else lines.push(word)
  }
  const title = make("Title", {
    text: lines.join("\n"),
    text_font: FONT,
    text_font_size: `${look.size}px`,
    text_font_style: look.style,
    text_color: look.color,
    text_line_height: 1.2,
    standoff: 8,
  })
  plot.add_layout(title, side)
  plot.height += Math.round(1.35 * look.size * lines.length) + 8
}

function addLegend(plot) {
  // A legend takes only glyphs, so a named line of reference gets a blank one of its look.
  for (const { name, line_color, line_dash } of plot.center.filter((each) => each.name)) {
    const glyph = make("Line", { line_color, line_dash })
    const data_source = make("ColumnDataSource", { data: { x: [NaN], y: [NaN] } })
    plot.renderers.push(make("GlyphRenderer", { name, glyph, data_source, tags: ["legend"] }))
  }
  const series = new Map()
  for (const renderer of plot.renderers) {
    if (!renderer.visible || !renderer.tags.includes("legend")) continue
    if (!renderer.data_source.get_length()) continue
    series.set(renderer.name, [...(series.get(renderer.name) ?? []), renderer])
  }
  if (!series.size) return
  const items = [...series].map(([value, renderers]) =>
    make("LegendItem", { label: { value }, renderers }),
  )
  const legend = make("Legend", {
    items,
    glyph_width: 32,
    label_text_font: FONT,
    label_text_font_size: `${NOTE.size}px`,
    location: "top_left",
    border_line_color: null,
    // Bokeh measures the legend before it has sized its SVG symbols, and would crush the plot.
    stylesheets: ["svg { width: 32px; height: 20px }"],
  })
  plot.add_layout(legend, "right")
  plot.width += Math.round(Math.max(...[...series.keys()].map((name) => widthOf(name, NOTE)))) + 60
  plot.height = Math.max(plot.height, 23 * items.length + 60)
}

// A colour mapper's name says what its shades stand for.
function addColourBar(plot) {
  const color_mapper = plot.renderers.map((r) => r.glyph.fill_color?.transform).find((m) => m?.name)
  if (!color_mapper) return
  plot.right = plot.right.filter((each) => each.type != "ColorBar")
  const look = { title_text_font: FONT, title_text_font_style: "normal", major_label_text_font: FONT }
  // Shades from 0 to 1 are shares, which the cells give as percentages.
  if (color_mapper.low == 0 && color_mapper.high == 1) {
    look.formatter = make("NumeralTickFormatter", { format: "0%" })
  }
  const bar = make("ColorBar", { color_mapper, title: color_mapper.name, width: 10, ...look })
  plot.add_layout(bar, "right")
  plot.width += 80
}

// Draws a copy off screen, with all that the page shows around the plot.
async function picture(view, format, notes) {
  const plot = new Deserializer(default_resolver).decode(new Serializer().encode(view.model))
  plot.setv({
    output_backend: format == "svg" ? "svg" : "canvas",
    sizing_mode: "fixed",
    width: Math.max(Math.round(view.bbox.width), SMALLEST.width),
    height: Math.max(Math.round(view.bbox.height), SMALLEST.height),
  })
  // Stacked plots share the label of their lowest axis, and keep their own as its name.
  for (const axis of plot.below) axis.axis_label ||= axis.name
  addLegend(plot)
  addColourBar(plot)
  write(plot, plot.title.text, TITLE, "above")
  // The blank line is a margin.
  for (const note of [...notes, " "]) write(plot, note, NOTE, "below")
  const stage = document.body.appendChild(document.createElement("div"))
  stage.style.cssText = "position: fixed; top: 0; opacity: 0; pointer-events: none"
  const copy = await build_view(plot, { parent: null })
  copy.build(stage)
  await copy.ready
  const blob = await copy.export().to_blob()
  copy.remove()
  stage.remove()
  return blob
}

async function save(view, format, { notes, csv }) {
  // The byte-order mark tells Excel that σ is UTF-8.
  const table = () => new Blob(["\ufeff", csv], { type: "text/csv" })
  const link = document.createElement("a")
  link.href = URL.createObjectURL(format == "csv" ? table() : await picture(view, format, notes))
  link.download = `${view.model.title.text || "plot"}.${format}`
  link.click()
  URL.revokeObjectURL(link.href)
}

// `tip` is HTML, and `ask` gets the format of a button that is pressed. Gives what sets the title.
function fillHeader(el, tip, ask) {
  el.innerHTML = `<div class="plot-title"><p><b></b>${tip}</p><span class="save" role="group">`
  const [heading, buttons] = el.querySelectorAll("b, .save")
  for (const format of ["png", "svg", "csv"]) {
    const button = buttons.appendChild(document.createElement("button"))
    button.textContent = format.toUpperCase()
    button.title = `Save this plot as ${button.textContent}`
    button.addEventListener("click", () => ask(format))
  }
  return (plot) => {
    const { text } = plot.model.title
    heading.textContent = text
    buttons.setAttribute("aria-label", `Save “${text}”`)
    plot.el.setAttribute("role", "img")
    plot.el.setAttribute("aria-label", text)
    // Bokeh makes the canvas a tab stop, but no key does anything there.
    plot.canvas_view.events_el.removeAttribute("tabindex")
  }
}

// Bokeh skips a resize if it has already measured the new size while rendering something else.
function keepLaidOut(plot) {
  const differs = (side) => plot.layout.bbox[side] != plot.bbox[side]
  new ResizeObserver(() => {
    if (plot.layout && plot.is_displayed && ["width", "height"].some(differs)) plot.compute_layout()
  }).observe(plot.el)
}

export function render({ model, el, view }) {
  const plot = view.parent.child_views.find((each) => each.canvas_view)
  const name = fillHeader(el, model.tip, (format) => model.send_msg(format))
  view.on_change(plot.model.title.properties.text, () => name(plot))
  name(plot)
  model.on("msg:custom", ({ format, ...content }) => save(plot, format, content))
  keepLaidOut(plot)
}
