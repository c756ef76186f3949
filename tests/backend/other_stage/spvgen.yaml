spvgen: 1
shaders:
  - source: "*.frag"
