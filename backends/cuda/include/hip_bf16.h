// Brain floats, which a source has to ask for, as with AMD's hiprtc. It is read after the user's
// macros are defined, so it keeps to reserved names.
#pragma once

using namespace __hip_brain_floats;
