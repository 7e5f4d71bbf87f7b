// How the runtime enters a kernel. The structs mirror src/executor/interface.rs.
#pragma GCC system_header

namespace __hipcpu {
enum WaitKind : unsigned {
    Barrier, Join, Shuffle, Ballot, Match, WavefrontBarrier, Abort, Spin, Matrix,
    ShuffleIndex, ShuffleUp, ShuffleDown, ShuffleXor, Yield, Elsewhere
};

struct Request {
    WaitKind kind;
    unsigned line;
    void* frame;
    unsigned source;
    u64 value;
};

struct Event;

// Some blocks of one row of the grid, and in each either all threads or just one.
struct Span {
    void* const* arguments;
    u64 (*wait)(void* link, const Request*);
    void* link;
    Index grid_size, block_size, first_block, first_thread, end_thread;
    unsigned end_block_x, wavefront_size;
    bool (*observe)(const Span*, const Event*);
    void* checker;
    mutable unsigned polls;
    bool is_one_thread;
};

// What belongs to one kernel thread, beside threadIdx.
struct Lane {
    const Span* span;
    // Objects of format 1, which may be linked with this one, keep their place here.
    u64 regions;
};
__HIPCPU_STATE Lane lane __asm__("__hipcpu_lane");

__HIPCPU_UNWATCHED __HIPCPU_ALWAYS_INLINE void enter(const Span* span) {
    lane.span = span, lane.regions = 0;
    gridDim = span->grid_size;
    blockDim = span->block_size;
    blockIdx = span->first_block;
    threadIdx = span->first_thread;
    warpSize = span->wavefront_size;
}

#ifdef __HIPCPU_TRACED
// A statement that g++ keeps, so that each loop starts and ends where its source does.
__HIPCPU_ALWAYS_INLINE constexpr int kept_statement() {
    int kept = 0;
    return kept;
}
#define __HIPCPU_FRAME __builtin_frame_address(0)
#define __HIPCPU_ANY_FRAME __builtin_frame_address(0)
#else
// Optimised code makes its own frame records for its calls of wavefront functions, and has none for
// other calls; see src/compiler/ir_tracing.rs.
inline const char no_mark[32] __asm__("__hipcpu_no_mark") = {};
inline const void* const outermost[2] __asm__("__hipcpu_outermost") = {nullptr, no_mark};
__HIPCPU_STATE const void* frame __asm__("__hipcpu_frame");
#define __HIPCPU_FRAME (void*)__hipcpu::frame
#define __HIPCPU_ANY_FRAME (void*)__hipcpu::outermost

// What a kernel does about its opening bounds check; see src/compiler/bounds_check.rs.
enum Bounds : unsigned { Unknown, Asked, Hold };
__HIPCPU_STATE Bounds bounds __asm__("__hipcpu_bounds");
__HIPCPU_INLINE void answer(bool hold) { bounds = hold ? Hold : Unknown; }

// One thread, through a call that is not inlined, to keep compiling short.
template <auto Kernel, class... Parameters>
__HIPCPU_INLINE Bounds run_thread(unsigned x, Bounds state, const Parameters&... arguments) {
    auto* opaque = Kernel;
    __asm__("" : "+r"(opaque));
    threadIdx.x = x;
    bounds = state;
    frame = outermost;
    opaque(arguments...);
    return bounds;
}

constexpr unsigned inlined_blocks = 1 << 20;

extern "C" bool __hipcpu_may_overflow() noexcept;

// A whole row of threads, with the kernel inlined.
template <auto Kernel, class... Parameters>
__attribute__((flatten)) __HIPCPU_INLINE void run_row(const Parameters&... arguments) {
#ifdef __clang__
    // AMD's optimiser does not know the sign of the global index; see src/compiler/ir_ranges.rs.
    if (__hipcpu_may_overflow()) {
        __asm__("" : "+r"(blockIdx.x));
        for (unsigned x = 0, end = blockDim.x; x < end; ++x) {
            threadIdx.x = x;
            bounds = Hold;
            Kernel(arguments...);
        }
        return;
    }
#endif
    // The masks change no value: they show the compiler that the usual global index counts up
    // without overflow, so that it can vectorise.
    blockIdx.x &= inlined_blocks - 1;
    blockDim.x &= 2047;
    const int first = blockIdx.x * blockDim.x, end = first + blockDim.x;
    for (int index = first; index < end; ++index) {
        threadIdx.x = index - first;
        bounds = Hold;
        Kernel(arguments...);
    }
}

template <auto Kernel, class... Parameters>
__HIPCPU_INLINE void run_threads(const Span* span, Parameters... arguments) {
    const Index first = span->first_thread, end = span->end_thread;
    const unsigned end_block = span->end_block_x;
    enter(span);
    for (unsigned block = blockIdx.x; block < end_block; ++block) {
        blockIdx.x = block;
        for (unsigned z = first.z; z < end.z; ++z) {
            threadIdx.z = z;
            for (unsigned y = first.y; y < end.y; ++y) {
                threadIdx.y = y;
                if (end.x - first.x > 1 && block < inlined_blocks &&
                    run_thread<Kernel>(end.x - 1, Asked, arguments...) == Hold) {
                    run_row<Kernel>(arguments...);
                } else {
                    for (unsigned x = first.x; x < end.x; ++x) run_thread<Kernel>(x, Unknown, arguments...);
                }
            }
        }
    }
}

#endif

template <unsigned... I> struct Indices {};
template <unsigned N, unsigned... I> struct CountTo : CountTo<N - 1, N - 1, I...> {};
template <unsigned... I> struct CountTo<0, I...> { typedef Indices<I...> type; };

template <auto Kernel, class Positions, class... Parameters> struct Runner;
template <auto Kernel, unsigned... I, class... Parameters>
struct Runner<Kernel, Indices<I...>, Parameters...> {
#ifdef __HIPCPU_TRACED
    // Its span is always one thread.
    __HIPCPU_UNWATCHED static void run(const Span* span) {
        enter(span);
        Kernel(*(Parameters*)span->arguments[I]...);
    }
#else
#ifdef __clang__
    // With this, g++ would not vectorise the loops.
    __attribute__((noinline))
#endif
    __attribute__((flatten)) static void run_many(const Span* span) {
        run_threads<Kernel, Parameters...>(span, *(Parameters*)span->arguments[I]...);
    }
    // A thread that can wait has a span to itself, and setting up the loops would take longer than many do.
    static void run(const Span* span) {
        if (!span->is_one_thread) return run_many(span);
        enter(span);
        run_thread<Kernel, Parameters...>(threadIdx.x, Unknown, *(Parameters*)span->arguments[I]...);
    }
#endif
};

// The compiler driver reads these out of the object file; see src/compiler/object_file.rs.
struct Parameter { unsigned size, alignment, is_pointer; };
// The compiler's words for a function whose template argument is a parameter's type or pointee.
struct Spelling { char text[160]; };
template <class Target, unsigned Count> struct Entry {
    Target* target;
    void (*run)(const Span*);
    unsigned count;
    Parameter parameters[Count + 1];
    Spelling spellings[Count + 1];
};

template <class T> constexpr bool is_pointer = false;
template <class T> constexpr bool is_pointer<T*> = true;

template <class T> struct Element { typedef T type; };
template <class T> struct Element<T*> : Element<const volatile T> {};
template <class T> struct Element<const volatile T> { typedef T type; };

}  // namespace __hipcpu

// Inside the namespace, g++ would leave that out of the names of its types.
template <class T> constexpr __hipcpu::Spelling __hipcpu_spell() {
    __hipcpu::Spelling spelling = {};
    for (unsigned i = 0; i + 1 < sizeof spelling && __PRETTY_FUNCTION__[i]; ++i)
        spelling.text[i] = __PRETTY_FUNCTION__[i];
    return spelling;
}

namespace __hipcpu {
template <auto Kernel, class... Parameters>
constexpr Entry<void(Parameters...), sizeof...(Parameters)> describe(void (*)(Parameters...)) {
    typedef typename CountTo<sizeof...(Parameters)>::type Positions;
    return {Kernel, &Runner<Kernel, Positions, Parameters...>::run, sizeof...(Parameters),
            {{sizeof(Parameters), alignof(Parameters), is_pointer<Parameters>}...},
            {__hipcpu_spell<typename Element<Parameters>::type>()...}};
}
template <auto Variable> constexpr Entry<const volatile void, 0> describe(const volatile void*) {
    return {Variable, nullptr, 0, {}, {}};
}
template <auto Address> constexpr auto entry() { return describe<Address>(Address); }

template <class... Hints> constexpr unsigned launch_bound(unsigned threads, Hints...) {
    return threads;
}
}  // namespace __hipcpu

extern "C" {
// The linker points every `extern __shared__` array here.
__attribute__((weak, aligned(256))) __thread char __hipcpu_dynamic_shared[__HIPCPU_SHARED_BYTES];

// The one exported symbol: the runtime finds all code and shared memory relative to it.
__attribute__((weak, visibility("default"))) char* __hipcpu_anchor() {
    return __hipcpu_dynamic_shared;
}
}
