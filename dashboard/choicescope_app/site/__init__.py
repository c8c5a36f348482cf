"""The teaching pages as a static site, which runs in the visitor's browser under Pyodide.

``build`` joins our own code to the ``runtime``, and writes both into a ``folder``. In the browser,
page.js starts worker.js, which starts Python and a ``visit``.
"""
