# Save as .github/workflows/reports.yml in the repository that holds plan.toml and the data.
# Replace REPOSITORY_URL with reportgen's: the package of that name on PyPI is another project.
# The reports and their history are kept on the branch `reports`, for whoever can read the repository.
name: Reports

on:
  schedule:
    - cron: "30 6 * * *"
  workflow_dispatch:

permissions:
  contents: write # to push that branch

concurrency: reports

jobs:
  batch:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - run: sudo apt-get update && sudo apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
      - run: pip install "reportgen[parquet,r] @ git+REPOSITORY_URL"

      - name: Fetch the earlier reports
        id: fetch
        run: |
          found=$(git ls-remote origin refs/heads/reports)
          if [ -n "$found" ]; then
            git fetch --depth 1 origin refs/heads/reports
            git worktree add --detach reports FETCH_HEAD
          else
            git worktree add --detach reports
            git -C reports switch --orphan reports
          fi

      # The job fails, and GitHub sends its notice, if a study failed, got worse or has a serious finding.
      - name: Run the studies
        run: reportgen batch plan.toml -o reports --strict

      - name: Keep the reports, also after an alarm
        if: ${{ !cancelled() && steps.fetch.outcome == 'success' }}
        working-directory: reports
        run: |
          git add --all
          git -c user.name=reportgen -c user.email=reportgen@example.invalid commit --allow-empty -m "Update the reports"
          git push origin HEAD:refs/heads/reports
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: reports
