#include "instruction.h"

ResultForm spvk_result_form(uint32_t opcode) {
#define ROW(first, form) \
    { first, RESULT_##form }
    static const struct {
        uint16_t first;
        uint8_t form;
    } rows[] = {SPIRV_RESULT_FORMS(ROW)};
#undef ROW
    size_t low = 0;
    for (size_t count = sizeof rows / sizeof rows[0]; count > 1; count -= count / 2) {
        low += rows[low + count / 2].first <= opcode ? count / 2 : 0;
    }
    return (ResultForm)rows[low].form;
}
