/* Takes LLVM's static constructors out of those that run before main. See constructors.rs. */
SECTIONS {
  .init_array.llvm : {
    llvm_constructors_start = .;
    KEEP(*.cpp.o(.init_array))
    llvm_constructors_end = .;
  }
} INSERT BEFORE .init_array;
