#include "compile/job_heap.h"
#include "os/os.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { SMALL = 16, BLOCK = 8 << 10, TABLE_BLOCKS = 5000, TABLES = 4 };

// A region packs small objects with nothing between them, which malloc() does not.
static char *run_job_in_a_region(void) {
    job_heap_begin(NULL, JOB_HEAP_NO_FILL);
    char *first = job_heap_allocate(SMALL);
    char *second = job_heap_allocate(SMALL);
    assert_ptr_equal(second, first + SMALL);
    job_heap_release(first);
    job_heap_release(second);
    job_heap_end();
    return first;
}

// glslang keeps about 40 MB of built-in tables for each version of GLSL and Vulkan that it meets.
static void lasting_tables_stay_whole_and_leave_room_for_later_jobs(void **state) {
    (void)state;
    if (!os_reserve_memory(1)) {
        print_message("skipped: the address space is limited\n");
        skip();
    }
    job_heap_start(1);
    static char *tables[TABLES][TABLE_BLOCKS];
    for (int table = 0; table < TABLES; table++) {
        job_heap_begin(NULL, table + 1);
        for (int block = 0; block < TABLE_BLOCKS; block++) {
            tables[table][block] = job_heap_allocate(BLOCK);
        }
        job_heap_end();
        const char *used_by_one_job = run_job_in_a_region();
        assert_ptr_equal(run_job_in_a_region(), used_by_one_job);
    }
    for (int table = 0; table < TABLES; table++) {
        for (int block = 0; block < TABLE_BLOCKS; block++) {
            assert_int_equal(tables[table][block][0], table + 1);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lasting_tables_stay_whole_and_leave_room_for_later_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
