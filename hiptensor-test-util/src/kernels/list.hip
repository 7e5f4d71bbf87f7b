// Keeps a wavefront's first mismatches, in order, in its own slots of shared memory. The whole
// wavefront takes part.
//
// Defines: LISTED, the mismatches that a report lists.

// In place of an index.
constexpr Count NONE = ~Count(0);

// Where mismatches come in order, each lane works out the slots of its own.
struct AppendedList {
    u32 length = 0;

    INLINE void add(u32 wrong, const Packs& packs, Count* slots) {
        if (length >= LISTED || vote(wrong != 0) == 0) return;
        const u64 earlier_lanes = ~(~0ull << threadIdx.x % warpSize);
#pragma unroll 1
        for (u32 step = 0; step < UNROLL && length < LISTED; ++step, wrong >>= ELEMENTS) {
            u32 mine = wrong & ONE_PACK, slot = length;
            // This sums the lanes' counts a bit at a time.
#pragma unroll
            for (u32 weight = 1; weight <= ELEMENTS; weight *= 2) {
                const u64 lanes = vote((__popc(mine) & weight) != 0);
                slot += weight * __popcll(lanes & earlier_lanes);
                length += weight * __popcll(lanes);
            }
            for (; mine != 0 && slot < LISTED; mine &= mine - 1) slots[slot++] = packs.first(step) + lowest_bit(mine);
        }
    }

    INLINE void finish(Count*) const {}
};

// Those of tiles come in any order, so they are sorted in one by one.
struct SortedList {
    // One in each of the first lanes.
    Count listed = NONE;
    Count last = NONE;

    INLINE void add(u32 wrong, const Packs& packs, Count*) {
        const u32 me = threadIdx.x % warpSize;
        for (;;) {
            Count mine = NONE;
            while (wrong != 0 && (mine = packs.index(lowest_bit(wrong))) >= last) {
                // The rest of that pack comes later still.
                wrong &= ~(ONE_PACK << lowest_bit(wrong) / ELEMENTS * ELEMENTS);
            }
            const u64 lanes = vote(wrong != 0);
            if (lanes == 0) return;
            const u32 giver = u32(lanes) != 0 ? lowest_bit(lanes) : 32 + lowest_bit(lanes >> 32);
            const Count index = from_lane(mine, giver), before = from_lane(listed, me == 0 ? 0 : me - 1);
            if (me == giver) wrong &= wrong - 1;
            if (index < listed) listed = me == 0 || before < index ? index : before;
            last = from_lane(listed, LISTED - 1);
        }
    }

    INLINE void finish(Count* slots) const {
        if (threadIdx.x % warpSize < LISTED) slots[threadIdx.x % warpSize] = listed;
    }
};

typedef Either<ORDER == TILES, SortedList, AppendedList>::Type List;
