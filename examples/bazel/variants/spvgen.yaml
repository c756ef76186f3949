spvgen: 1
shaders:
  - source: clear.comp
    for:
      width: [32, 64]
    name: clear_${width}
    define:
      WIDTH: ${width}
