! What the program needs of MPI. Without MPI it is one rank.
module ranks
#ifdef WITH_MPI
  use mpi_f08
#endif
  implicit none
  private
  public :: start_ranks, stop_ranks, broadcast

contains

  subroutine start_ranks(rank)
    integer, intent(out) :: rank
#ifdef WITH_MPI
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
#else
    rank = 0
#endif
  end subroutine

  subroutine stop_ranks()
#ifdef WITH_MPI
    call MPI_Finalize()
#endif
  end subroutine

  ! Gives every rank the text of rank 0.
  subroutine broadcast(text)
    character(:), allocatable, intent(inout) :: text
#ifdef WITH_MPI
    integer :: length(1)
    character, allocatable :: letters(:)
    length = len(text)
    call MPI_Bcast(length, 1, MPI_INTEGER, 0, MPI_COMM_WORLD)
    allocate (letters(length(1)))
    if (len(text) == length(1)) letters = transfer(text, letters, length(1))
    call MPI_Bcast(letters, length(1), MPI_CHARACTER, 0, MPI_COMM_WORLD)
    text = transfer(letters, repeat(" ", length(1)))
#endif
  end subroutine

end module
