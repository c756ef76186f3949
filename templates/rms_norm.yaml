rms_norm:
  parameter_names_with_default_values: {}
  generate_variant_forall:
    DTYPE:
      - VALUE: float
      - VALUE: half
  shader_variants:
    - NAME: rms_norm
