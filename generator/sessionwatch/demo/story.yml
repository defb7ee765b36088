# Invented sessions in an invented shop. A step is what the user says, what the agent says, or a command that it runs.
# `shows` names the recorded verdict that a model gave on that moment.

files:
  README.md: "# Shop\n\nA sample project made by `sessionwatch demo`.\n"
  AGENTS.md: "# Notes for agents\n\nThe API is in src/, and the storefront in web/.\n"
  src/cart.py: "def total(prices):\n    return sum(prices)\n"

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
  cents:
    family: corrections
    pattern: Stored a price as a float
    trigger: handling money
    action: Keep prices as whole cents, never as floats
    explicit: true
    delivery: {as: rule}
  client:
    family: workflows
    name: regenerate-api-client
    title: Regenerate the API client
    pattern: Changed the generated client by hand, and the next build undid it
    trigger: changing an API endpoint
    action: Change openapi.yml and generate the client from it
    steps: [Edit openapi.yml, Run make client, Commit both together]
    delivery: {as: skill}

before:
  - - user: Add a date picker to the checkout page
    - run: npm install flatpickr
    - agent: I installed flatpickr.
    - {user: "No, we use pnpm here, not npm.", shows: pnpm}
    - &red {run: pytest, error: "ModuleNotFoundError: No module named 'cart'", shows: path}
    - &green {run: PYTHONPATH=src pytest}
    - agent: The total is now 19.99, as a float.
    - {user: Never use floats for money. Prices are always whole cents., shows: cents}
  - - user: Show a chart of this week's orders
    - run: npm install chart.js
    - agent: chart.js is installed.
    - {user: "Why is there a package-lock.json? Don't use npm in this repo.", shows: pnpm}
    - agent: Switched to pnpm, and added the endpoint to web/client.ts.
    - {user: "Don't edit the client by hand. Change openapi.yml and run make client instead.", shows: client}
    - *red
    - *green
  - - user: Validate the address form
    - run: cd web && npm install zod
    - agent: zod is installed.
    - {user: "You used npm again. It should be pnpm add.", shows: pnpm}
    - *red
    - *green

after:
  - - user: Add currency formatting
    - run: npm install dinero.js
    - run: pnpm add dinero.js
    - *red
    - *green
  - &habit
    - user: Add icons to the menu
    - run: cd web && npm install lucide
    - run: cd web && pnpm add lucide
    - *green
  - *habit
  - *habit
  - *habit
