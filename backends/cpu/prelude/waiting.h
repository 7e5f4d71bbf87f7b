// How a kernel thread lets the others of its block run. The compiler driver tells what a kernel
// needs by which of these it reaches; one that reaches none runs as a plain loop.
#pragma GCC system_header

namespace __hipcpu {
__HIPCPU_UNWATCHED __HIPCPU_ALWAYS_INLINE u64 suspend(const Request& request) {
    // Field by field, as the checks would see a copy of a struct, and they need the span.
    Lane& own = lane;
    Index& thread = threadIdx;
    const Span* const span = own.span;
    const u64 regions = own.regions;
    const unsigned x = thread.x, y = thread.y, z = thread.z;
    const u64 reply = span->wait(span->link, &request);
    own.span = span, own.regions = regions;
    thread.x = x, thread.y = y, thread.z = z;
    return reply;
}
}  // namespace __hipcpu

#define __HIPCPU_GATE extern "C" __HIPCPU_UNWATCHED __attribute__((weak, noinline, no_stack_protector))

__HIPCPU_GATE __hipcpu::u64 __hipcpu_barrier(unsigned line, bool vote) {
    return __hipcpu::suspend({__hipcpu::Barrier, line, __HIPCPU_ANY_FRAME, 0, vote});
}
// A wavefront function.
__HIPCPU_GATE __hipcpu::u64 __hipcpu_meet(__hipcpu::WaitKind kind, __hipcpu::u64 value, unsigned source) {
    return __hipcpu::suspend({kind, 0, __HIPCPU_FRAME, source, value});
}
// The commonest one, in few instructions, as traced code is not optimised.
__HIPCPU_GATE __hipcpu::u64 __hipcpu_shuffle(__hipcpu::WaitKind kind, __hipcpu::u64 value, unsigned operand, unsigned width) {
    const __hipcpu::Span* const span = __hipcpu::lane.span;
    const __hipcpu::Request request = {kind, width, __HIPCPU_FRAME, operand, value};
    value = span->wait(span->link, &request);
    __hipcpu::lane.span = span;
    typedef __attribute__((aligned(4))) __hipcpu::u64 Two;
    __hipcpu::Index& thread = threadIdx;
    *(Two*)&thread = *(const Two*)&span->first_thread, thread.z = span->first_thread.z;
    return value;
}
// The start of each iteration of a loop that holds one; see src/compiler/tracing.rs.
// The IR's editor adds calls that have no line, and LLVM allows those only to a function without lines.
__HIPCPU_GATE __attribute__((nodebug)) void __hipcpu_turn() {
    __hipcpu::suspend({__hipcpu::Join, 0, __HIPCPU_FRAME, 0, 0});
}
// A volatile access, which the lanes of a wavefront make in step.
__HIPCPU_GATE void __hipcpu_step(void* frame) { __hipcpu::suspend({__hipcpu::Join, 0, frame, 0, 0}); }

// A thread that keeps looking at memory may be waiting for another, so now and then it gives way.
__HIPCPU_GATE void __hipcpu_pause(unsigned line, void* frame) {
    if (++__hipcpu::lane.span->polls % 256 == 0) __hipcpu::suspend({__hipcpu::Spin, line, frame, 0, 0});
}
__HIPCPU_GATE __hipcpu::u64 __hipcpu_poll(__hipcpu::u64 seen, unsigned line) {
    __hipcpu_pause(line, __HIPCPU_ANY_FRAME);
    __hipcpu::suspend({__hipcpu::Yield, line, __HIPCPU_ANY_FRAME, 0, 0});
    return seen;
}

#define __HIPCPU_LINE unsigned line = __builtin_LINE()
namespace __hipcpu {
// As it is declared pure, the call goes away with an unused result. A kernel that only adds to a
// counter cannot spin on it, and stays a plain loop.
__attribute__((pure)) u64 poll(u64 seen, unsigned line) noexcept __asm__("__hipcpu_poll");

// Takes the result of an atomic.
template <class T> __HIPCPU_UNWATCHED __HIPCPU_ALWAYS_INLINE T polled(T seen, __HIPCPU_LINE) {
    union {
        u64 bits;
        T value;
    } both = {0};
    both.value = seen;
    both.bits = poll(both.bits, line);
    return both.value;
}
__HIPCPU_ALWAYS_INLINE void pause(__HIPCPU_LINE) { __hipcpu_pause(line, __HIPCPU_ANY_FRAME); }
}  // namespace __hipcpu

#define __HIPCPU_QUOTE(text) #text
#define __HIPCPU_QUOTE_VALUE(macro) __HIPCPU_QUOTE(macro)
#define __HIPCPU_HERE __FILE__ ":" __HIPCPU_QUOTE_VALUE(__LINE__) ": "

// Ends the launch. The reason is null, or text that the error quotes.
__HIPCPU_GATE __attribute__((noreturn)) void __hipcpu_abort(const char* reason) {
    __hipcpu::suspend({__hipcpu::Abort, 0, __HIPCPU_ANY_FRAME, 0, (__hipcpu::u64)reason});
    __builtin_trap();
}
[[noreturn]] __HIPCPU_INLINE void abort() { __hipcpu_abort(nullptr); }

// It stands in an abstract class's table, and for undefined functions on paths that cannot run.
extern "C" __attribute__((weak)) void __cxa_pure_virtual() { __hipcpu_abort("a function with no definition was called"); }
