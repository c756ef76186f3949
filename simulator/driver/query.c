// Timestamps, the one kind of query. They count the interpreter's steps, so they repeat exactly.
#include "driver.h"

struct VkQueryPool_T {
    uint32_t count;
    uint64_t times[]; // 0 until it is available
};

typedef struct Queries {
    VkQueryPool pool;
    uint32_t first, count;
    // For reading them
    VkQueryResultFlags flags;
    VkDeviceSize stride;
    Range to;
} Queries;

static VkResult create_pool(VkDevice device, const VkQueryPoolCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkQueryPool *pool) {
    if (info->queryType != VK_QUERY_TYPE_TIMESTAMP) {
        report_error(NULL, NULL, "the simulator has no queries but timestamps");
        return VK_ERROR_UNKNOWN;
    }
    *pool = calloc(1, sizeof **pool + info->queryCount * sizeof(uint64_t));
    if (*pool != NULL) {
        (*pool)->count = info->queryCount;
    }
    return created(*pool);
}

static void destroy_pool(VkDevice device, VkQueryPool pool,
                         const VkAllocationCallbacks *allocator) {
    free(pool);
}

static Queries queries_of(VkQueryPool pool, uint32_t first, uint32_t count) {
    if ((uint64_t)first + count > pool->count) {
        report_error(NULL, NULL, "the program uses a query past the %u of its pool", pool->count);
        return (Queries){.pool = pool};
    }
    return (Queries){.pool = pool, .first = first, .count = count};
}

static bool run_reset(VkDevice device, const void *arguments) {
    const Queries *queries = arguments;
    memset(queries->pool->times + queries->first, 0, queries->count * sizeof(uint64_t));
    return true;
}

static void record_reset(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first, uint32_t count) {
    const Queries queries = queries_of(pool, first, count);
    record_copy(buffer, run_reset, &queries, sizeof queries);
}

static void reset_now(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
    const Queries queries = queries_of(pool, first, count);
    pthread_mutex_lock(&device->lock);
    (void)run_reset(device, &queries);
    pthread_mutex_unlock(&device->lock);
}

static bool run_timestamp(VkDevice device, const void *arguments) {
    const Queries *queries = arguments;
    if (queries->count > 0) {
        queries->pool->times[queries->first] = device->clock + 1;
    }
    return true;
}

static void write_timestamp2(VkCommandBuffer buffer, VkPipelineStageFlags2 stage, VkQueryPool pool,
                             uint32_t query) {
    const Queries queries = queries_of(pool, query, 1);
    record_copy(buffer, run_timestamp, &queries, sizeof queries);
}

static void write_timestamp(VkCommandBuffer buffer, VkPipelineStageFlagBits stage, VkQueryPool pool,
                            uint32_t query) {
    write_timestamp2(buffer, stage, pool, query);
}

// Reading

static bool are_available(VkDevice device, const void *context) {
    const Queries *queries = context;
    for (uint32_t i = 0; i < queries->count; i++) {
        if (queries->pool->times[queries->first + i] == 0) {
            return false;
        }
    }
    return true;
}

// Stores the results in `to`'s memory if it has some, and otherwise in `data`. Both the host and
// the simulator are little-endian, so a narrow result is the first bytes of a wide one.
static void store_results(const Queries *queries, SimBuffer to, char *data) {
    const size_t size = (queries->flags & VK_QUERY_RESULT_64_BIT) != 0 ? 8 : 4;
    const size_t fields = (queries->flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0 ? 2 : 1;
    for (uint32_t i = 0; i < queries->count; i++) {
        const uint64_t time = queries->pool->times[queries->first + i];
        const uint64_t values[] = {time, time != 0};
        for (size_t field = time != 0 ? 0 : 1; field < fields; field++) {
            const VkDeviceSize at = i * queries->stride + field * size;
            if (at + size <= to.size && to.memory != NULL) {
                sim_memory_fill(to.memory, to.offset + at, size, &values[field], size);
            } else if (at + size <= to.size && data != NULL) {
                memcpy(data + at, &values[field], size);
            }
        }
    }
}

static VkResult get_results(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                            size_t size, void *data, VkDeviceSize stride,
                            VkQueryResultFlags flags) {
    Queries queries = queries_of(pool, first, count);
    queries.flags = flags;
    queries.stride = stride;
    pthread_mutex_lock(&device->lock);
    const VkResult result = wait_until(
        device, (flags & VK_QUERY_RESULT_WAIT_BIT) != 0 ? UINT64_MAX : 0, are_available, &queries);
    store_results(&queries, (SimBuffer){.size = size}, data);
    pthread_mutex_unlock(&device->lock);
    return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

static bool run_copy(VkDevice device, const void *arguments) {
    const Queries *queries = arguments;
    if ((queries->flags & VK_QUERY_RESULT_WAIT_BIT) != 0 && !are_available(device, queries)) {
        return false;
    }
    store_results(queries, reach(queries->to), NULL);
    return true;
}

static void copy_results(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first, uint32_t count,
                         VkBuffer to, VkDeviceSize offset, VkDeviceSize stride,
                         VkQueryResultFlags flags) {
    Queries queries = queries_of(pool, first, count);
    queries.flags = flags;
    queries.stride = stride;
    queries.to = buffer_range(to, offset, VK_WHOLE_SIZE);
    record_copy(buffer, run_copy, &queries, sizeof queries);
}

const Entry query_entries[] = {
    ENTRY(CmdCopyQueryPoolResults, copy_results),
    ENTRY(CmdResetQueryPool, record_reset),
    ENTRY(CmdWriteTimestamp, write_timestamp),
    ENTRY(CmdWriteTimestamp2, write_timestamp2),
    ENTRY(CreateQueryPool, create_pool),
    ENTRY(DestroyQueryPool, destroy_pool),
    ENTRY(GetQueryPoolResults, get_results),
    ENTRY(ResetQueryPool, reset_now),
    {0},
};
