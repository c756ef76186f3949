# Settings of cmake-lint.
format:
  line_width: 100
lint:
  # C0103 wants local variables spelt one way whatever they hold, C0111 to C0113 a comment on
  # everything, and C0307 another indentation of continued lines. E1120 and E1126 misread
  # COMMAND in a list, and the newer forms of file().
  disabled_codes: [C0103, C0111, C0112, C0113, C0307, E1120, E1126]
  max_statements: 60
