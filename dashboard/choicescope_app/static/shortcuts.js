// Work that Bokeh and Panel repeat in the browser, and that these pages do not need.
// If a later version renames one of these methods, the pages are slower but still right.
addEventListener("DOMContentLoaded", () => {
  const { VisualProperties } = Bokeh.require("core/visuals/visual")
  const { InlineStyleSheet } = Bokeh.require("core/dom")
  const { LayoutDOMView } = Bokeh.require("models/layouts/layout_dom")
  const { PlotView } = Bokeh.require("models/plots/plot_canvas")
  const { GlyphRendererView } = Bokeh.require("models/renderers/glyph_renderer")
  const { MarkerView } = Bokeh.require("models/glyphs/marker")
  const Component = Bokeh.require("base").default_resolver.get("panel.models.esm.ReactiveESM")

  // No plot is styled by CSS. Asking it for each colour and font makes the browser restyle the page.
  VisualProperties.prototype._get_css_value = () => ""
  Object.defineProperty(PlotView.prototype, "base_font_size", { value: null })

  // Bokeh keeps four copies of each glyph up to date, for selecting, muting and panning.
  // Ours have no selection glyph, and look the same in each case, so the original paints for all.
  const { build_glyph_view, children_views } = GlyphRendererView.prototype
  const copies = new WeakSet()
  GlyphRendererView.prototype.build_glyph_view = function (model) {
    const { glyph, hover_glyph, selection_glyph } = this.model
    if (selection_glyph || [glyph, hover_glyph].includes(model)) return build_glyph_view.call(this, model)
    const own = { model, then: null, paint: (...how) => this.glyph.paint(...how) }
    const copy = new Proxy(own, { get: (_, name) => (name in own ? own[name] : () => {}) })
    copies.add(copy)
    return copy
  }
  GlyphRendererView.prototype.children_views = function () {
    return children_views.call(this).filter((view) => !copies.has(view))
  }

  // Each glyph has an empty element that follows its outline, and moving that restyles the plot.
  GlyphRendererView.prototype.update_position = () => {}

  // To find the markers that are out of sight takes longer than to let the frame clip them.
  MarkerView.prototype._mask_data = null

  // Our components are plain JavaScript, but Panel would compile each instance as TypeScript.
  Component.prototype.compile = function () {
    return this.esm
  }

  // Writing a style sheet restyles its element, even if the text is the same.
  const { _update } = InlineStyleSheet.prototype
  InlineStyleSheet.prototype._update = function (css) {
    if (css != this.css) _update.call(this, css)
  }

  // Each part that changed size in a frame would lay out the whole page. Once is enough.
  const { _after_resize, invalidate_layout, compute_layout } = LayoutDOMView.prototype
  LayoutDOMView.prototype._after_resize = function () {
    const frame = document.timeline.currentTime
    if (this.root.resized_in == frame) return
    this.root.resized_in = frame
    _after_resize.call(this)
  }

  // So would each change in a message, painting every plot. An open page waits for the next frame.
  LayoutDOMView.prototype.invalidate_layout = function () {
    const { root } = this
    if (!root._layout_computed || !root.el.matches(".slot")) return invalidate_layout.call(this)
    root.stale = true
    requestAnimationFrame(() => root.stale && root.compute_layout())
  }
  LayoutDOMView.prototype.compute_layout = function () {
    if (this.stale) this.update_layout()
    this.stale = false
    compute_layout.call(this)
  }
})
