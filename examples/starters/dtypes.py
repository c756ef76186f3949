"""A prelude to copy and change: it adds a dtype and a function to every template.

    spvgen build shaders -o out --prelude dtypes.py

It is ordinary Python, so your own scripts and tests can import it too.
"""

from typing import Any, Dict

# The built-in shader functions and tables know each of these beside their own dtypes. An entry
# starts as a copy of the built-in dtype that "like" names, and lists what differs.
EXTRA_DTYPES: Dict[str, Dict[str, Any]] = {
    "bfloat16": {
        "like": "half",
        "scalar": "bfloat16_t",  # in a buffer
        "vector": "bf16vec",  # in a buffer, before its size
        "image_format": "rgba32f",  # no image holds bfloat16, and this one loses nothing
        "storage_extension": "GL_EXT_shader_16bit_storage",
        "arithmetic_extension": "GL_EXT_bfloat16",
        "rank": 9.5,  # for get_higher_precision_dtype(): half is 9 and float is 10
    },
}


def define_macros(**values: object) -> str:
    """${define_macros(TILE=4, UNROLL=True)} gives one #define for each."""
    return "\n".join(
        f"#define {name} {int(value) if isinstance(value, bool) else value}"
        for name, value in values.items()
    )
