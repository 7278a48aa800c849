"""The search for the fillings of a formula's holes that make it true.

Start reading at `mine`, which takes these steps in order:

1. `query` resolves the statement, with `spaces` for its holes. `constraints`, `table_tests` and `columns` read the
   shape of its formula, and `size` counts its fillings.
2. `plan` chooses a strategy, with the help of `bounds`. `explain` prints the plan.
3. `finding` runs the plan. `candidates` has the strategies, `eclat` the depth-first search, and `top` its pruning.
4. `judging` decides which candidates are rules, by running the evaluator on `stacks` of cards.
5. `significance` corrects their tests, `redundancy` drops those that add nothing, and `ranking` orders the rest.

The rules pass from step to step as a `table` of `fillings` and columns. `runner` shares out the work, and `kernels` has
what the compiled parts are made with.
"""
