# Invented sessions in an invented shop. A step is what the user says, a command that the agent runs, a file that it
# edits, or the reply that ends its turn (`done`).
# `shows` names the recorded verdict that was given on that step.

files:
  README.md: "# Shop\n\nA sample project made by `sessionwatch demo`.\n"
  CLAUDE.md: |
    # Shop

    - Run `make lint` before you finish a change in src/.
    - Write comments that say why, not what.
  Makefile: "lint:\n\truff check src\n"
  src/cart.py: "def total(prices):\n    return sum(prices)\n"

# A correction, and the words in which the agent offers to keep it.
correction: No, not floats. We keep prices as whole cents here.
offer: {trigger: handling money, action: "Keep prices as whole cents, never as floats"}

# The audit's recorded verdicts, each under words of the rule that it judges.
audit:
  make lint:
    verdict: new
    family: corrections
    pattern: Finished a change without linting it
    trigger: finishing a change in src/
    action: Run make lint before you finish
    delivery:
      as: check
      checks: [{at: finish, if: {changed: [src/**]}, unless: {passed: [make lint]}, then: hold}]
  comments:
    verdict: ignore
    reason: It takes judgement to tell a good comment.

verdicts:
  pnpm:
    family: corrections
    pattern: Installed a package with npm, which left a second lock file
    trigger: adding a storefront dependency
    action: Run pnpm add, not npm install
    delivery: {as: guard, commands: [npm install]}
  path:
    family: recoveries
    pattern: Ran pytest without src on the path
    trigger: running the tests
    action: Run PYTHONPATH=src pytest
    diagnostic: "ModuleNotFoundError: No module named 'cart'"
    delivery: {as: recall}
  client:
    family: workflows
    name: regenerate-api-client
    title: Regenerate the API client
    pattern: Changed the generated client by hand, and the next build undid it
    trigger: changing an API endpoint
    action: Change openapi.yml and generate the client from it
    steps: [Edit openapi.yml, Run `make client`, Commit both together]
    verify: A second `make client` changes nothing
    delivery: {as: skill}

before:
  - - user: Add a date picker to the checkout page
    - run: npm install flatpickr
    - done: I installed flatpickr.
    - {user: "No, we use pnpm here, not npm.", shows: pnpm}
    - done: Switched to pnpm.
    - user: Show the total
    - edit: src/cart.py
    - &red {run: pytest, error: "ModuleNotFoundError: No module named 'cart'", shows: path}
    - &green {run: PYTHONPATH=src pytest}
    - done: The total is shown.
  - - user: Show a chart of this week's orders
    - run: npm install chart.js
    - done: chart.js is installed.
    - {user: "Why is there a package-lock.json? Don't use npm in this repo.", shows: pnpm}
    - done: Switched to pnpm, and added the endpoint to web/client.ts.
    - {user: "Don't edit the client by hand. Change openapi.yml and run make client.", shows: client}
    - edit: src/orders.py
    - *red
    - *green
    - &lint {run: make lint}
    - done: The chart is there.
  - - user: Validate the address form
    - run: cd web && npm install zod
    - done: zod is installed.
    - {user: "You used npm again. It should be pnpm add.", shows: pnpm}
    - done: Switched to pnpm.
    - user: Check postcodes too
    - edit: src/address.py
    - *red
    - *green
    - done: Postcodes are checked, and the tests pass.
  - - user: Round the shipping cost up
    - edit: src/shipping.py
    - *lint
    - done: It is rounded up.
  - - user: Where is the tax worked out?
    - done: In src/cart.py.

after:
  - - user: Add currency formatting
    - run: npm install dinero.js
    - run: pnpm add dinero.js
    - edit: src/cart.py
    - *red
    - *green
    - done: Prices are formatted.
    - *lint
    - done: The linter passes too.
  - &habit
    - user: Add icons to the menu
    - run: cd web && npm install lucide
    - run: cd web && pnpm add lucide
    - edit: src/menu.py
    - *green
    - done: The menu has icons.
    - *lint
    - done: The linter passes too.
  - *habit
