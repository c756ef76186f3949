target_sources(spvgen_gen PRIVATE
  blocks.c builtin_conversions.c builtin_iteration.c builtin_numeric.c call.c characters.c
  compare.c comprehension.c container_methods.c containers.c evaluate.c execute.c format.c
  format_strings.c iterator.c lexer.c lines.c machine.c names.c numbers.c operators.c
  parse_expression.c parse_primary.c parse_statement.c parser.c print.c resolve.c rewrite.c
  shader_layout.c shader_types.c string_methods.c strings.c subscript.c template.c variables.c)
