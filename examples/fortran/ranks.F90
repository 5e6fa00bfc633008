! What the program needs of MPI. Without MPI it is one rank.
module ranks
#ifdef WITH_MPI
  use mpi
#endif
  implicit none
  private
  public :: start_ranks, stop_ranks, broadcast

contains

  subroutine start_ranks(rank)
    integer, intent(out) :: rank
#ifdef WITH_MPI
    integer :: error
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
#else
    rank = 0
#endif
  end subroutine

  subroutine stop_ranks()
#ifdef WITH_MPI
    integer :: error
    call MPI_Finalize(error)
#endif
  end subroutine

  ! Gives every rank the text of rank 0.
  subroutine broadcast(text)
    character(:), allocatable, intent(inout) :: text
#ifdef WITH_MPI
    integer :: length(1), error
    character, allocatable :: letters(:)
    length = len(text)
    call MPI_Bcast(length, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
    allocate (letters(length(1)))
    if (len(text) == length(1)) letters = transfer(text, letters, length(1))
    call MPI_Bcast(letters, length(1), MPI_CHARACTER, 0, MPI_COMM_WORLD, error)
    text = transfer(letters, repeat(" ", length(1)))
#endif
  end subroutine

end module
