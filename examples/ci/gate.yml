# Judges each pull request. Copy this to .github/workflows/, and set these in the repository:
#   variable BAILIFF_WHEEL        the URL of a wheel from `scripts/package --wheel`
#   variable BAILIFF_LEDGER_KEYS  the public key from `bailiff key create`
#   secret BAILIFF_SIGNING_KEY    its secret key
#   secret OPENAI_API_KEY         or whichever key your route needs
# A fork's pull request gets no secrets, so it passes only on verdicts that are already in the ledger.
name: gate
on: pull_request
permissions:
  contents: write
concurrency: gate-${{ github.ref }}

jobs:
  judge:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
      - run: pipx install "$BAILIFF_WHEEL"
        env:
          BAILIFF_WHEEL: ${{ vars.BAILIFF_WHEEL }}

      - name: Judge what the ledger does not know
        run: bailiff run gate.yaml --ledger verdicts --annotate github --report verdicts.xml
        env:
          BAILIFF_LEDGER_KEYS: ${{ vars.BAILIFF_LEDGER_KEYS }}
          BAILIFF_SIGNING_KEY: ${{ secrets.BAILIFF_SIGNING_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      # Also after a reject or a cancel, or to run the job again would ask again.
      - name: Commit the new verdicts
        if: ${{ always() && github.event.pull_request.head.repo.full_name == github.repository }}
        run: |
          test -d verdicts || exit 0
          git add verdicts
          git diff --cached --quiet && exit 0
          git config user.name bailiff && git config user.email bailiff@example.invalid
          git commit --message "Add verdicts"
          git pull --rebase origin "$GITHUB_HEAD_REF"  # The author may have pushed meanwhile.
          git push origin "HEAD:refs/heads/$GITHUB_HEAD_REF"
