file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
kw_layer(codegen ${sources})
# In this order, since a chunk may use only those before it.
kw_embed(kw_codegen prelude_files prelude/elementwise.cuh prelude/formats.cuh prelude/memory.cuh
         prelude/fast.cuh prelude/packed.cuh prelude/sync.cuh prelude/reduce.cuh prelude/scan.cuh
         prelude/top.cuh)
