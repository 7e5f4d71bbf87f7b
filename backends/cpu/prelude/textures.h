// Makes a use of textures an error that says why. A source that has its own by these names is unharmed,
// as it is compiled again without this.

#define hipTextureObject_t __hipcpu_texture
#define hipSurfaceObject_t __hipcpu_texture
#define tex1D __hipcpu_texture
#define tex1Dfetch __hipcpu_texture
#define tex2D __hipcpu_texture
#define tex3D __hipcpu_texture
