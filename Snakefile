# A panel and its evaluation, as Snakemake rules:
#
#   snakemake --cores 2 --config data=expr.tsv sheet=sheet.tsv options="--label status" out=results
#
# Every command writes its files whole or not at all. A binned table leads back to the original, so
# each rule lists that as an input too.

DATA = config.get("data", "sample_data/colon.tsv")
SHEET = [config["sheet"]] if "sheet" in config else []
OPTIONS = config.get("options", "")
OUT = config.get("out", "demo")


rule all:
    input:
        f"{OUT}/metrics.tsv",
        f"{OUT}/panel.json",


rule select_panel:
    input:
        data=DATA,
        sheet=SHEET,
    output:
        panel=f"{OUT}/panel.tsv",
        model=f"{OUT}/panel.json",
        markers=f"{OUT}/markers.tsv",
    params:
        sheet_flag="--samples" if SHEET else "",
        options=OPTIONS,
    shell:
        "bayestwostep hnb-select {input.data:q} {params.sheet_flag} {input.sheet:q} {params.options}"
        " --model {output.model:q} --markers {output.markers:q} -o {output.panel:q}"


rule evaluate:
    input:
        DATA,
        SHEET,
        panel=rules.select_panel.output.panel,
    output:
        metrics=f"{OUT}/metrics.tsv",
        report=f"{OUT}/report.html",
    params:
        permutations=config.get("permutations", 99),
    threads: workflow.cores
    shell:
        "bayestwostep evaluate {input.panel:q} --permutations {params.permutations}"
        " --threads {threads} --report {output.report:q} -o {output.metrics:q}"


# snakemake demo/calls/new.tsv predicts the samples of new.tsv.
rule predict:
    input:
        samples="{cohort}.tsv",
        model=rules.select_panel.output.model,
    output:
        f"{OUT}/calls/{{cohort}}.tsv",
    shell:
        "bayestwostep predict {input.samples:q} --model {input.model:q} -o {output:q}"
