#include "ir/cost_constants.h"

#include "ir/target.h"

namespace kw {

const CostConstants kH100Costs = {
    .least_warp_instruction = 1 / (4 * 1.98),
    .launch = 508,
    .overlapped_launch = 395,
    .read_byte = 1.04,
    .written_byte = 0.89,
    .read_run = 10.6,
    .written_run = 7.7,
    .seam = 190,
    .block = 70,
    .warp_instruction = 0.158,
    .wavefront = 0.69,
    .request = 0.73,
    .line = 0.154,
    .loaded_sector = 0.4,
    .stored_sector = 0.26,
    .partial_sector = 0.8,
    .start = 400,
    .instruction = 1.23,
    .load = 236,
    .shuffle = 8,
    .barrier = 15,
    .cluster_barrier = 1010,
    .ticket = 1610,
    .ticket_load = 83,
    .exposed = 0.26,
    .cluster_loss = 0.27,
    .tail = 0.48,
    .sharpness = 3,
};

}  // namespace kw
