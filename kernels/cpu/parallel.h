/* The threads of the CPU kernels. */
#pragma once

/* Sets the number of compute threads (0: OMP_NUM_THREADS, else one for each core that the process may use; never over
 * OMP_THREAD_LIMIT), makes each of them flush denormals to zero, and returns the number. Call it from the thread that
 * will run the kernels. */
int cairn_cpu_start(int threads);
