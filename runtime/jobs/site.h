/* A program that was built for another processor, or started by another MPI's launcher. */
#pragma once

/* Before MPI starts, and then with the ranks that it found. Each exits if the launcher started
 * several processes that cannot reach each other: each would run the whole job, on the same files.
 */
void yl_check_launcher(const char *name);
void yl_check_ranks(const char *name, int ranks);

/* The main extensions are checked before `main`; this explains the signal that the others raise. */
void yl_explain_illegal_instructions(void);
