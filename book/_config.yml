title: Rademacher complexity by replicas
author: the rademacher-replica developers
copyright: "2026"
only_build_toc_files: true
execute:
  # The notebooks are stored executed, and `make test` re-executes them.
  execute_notebooks: "off"
parse:
  myst_enable_extensions: [colon_fence, dollarmath]
html:
  use_multitoc_numbering: false
sphinx:
  recursive_update: true
  local_extensions:
    adapt: tools
    downloads: tools
    landings: tools
  config:
    mathjax_path: mathjax/tex-svg-full.js
    mathjax3_config:
      svg:
        scale: 0.88
      options:
        # The menu would load further files from the network.
        enableMenu: false
        # book.js typesets what is folded when it is opened.
        skipHtmlTags: [script, noscript, style, textarea, pre, code, details]
    # The copy button takes the commands, and leaves their prompts and what they print.
    copybutton_prompt_text: '>>> |\.\.\. (?=\S)|\$ '
    copybutton_prompt_is_regexp: true
    copybutton_selector: "div:not(.output) > div.highlight > pre"
    html_search_scorer: book/tools/scorer.js
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    html_context:
      default_mode: auto
    html_use_index: false
    html_show_sourcelink: false
    html_theme_options:
      navbar_persistent: []
