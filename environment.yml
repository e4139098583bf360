# conda env create --file environment.yml && conda activate sdpkit
name: sdpkit
channels:
  - conda-forge
dependencies:
  - python=3.12
  # Keep both floors: scikit-learn 1.9 alone brings an imbalanced-learn that cannot import it.
  - scikit-learn>=1.8
  - imbalanced-learn>=0.14.1
  - git
  - ipykernel>=6.29
  - jinja2>=3.1.6
  - joblib>=1.5
  - jupyterlab>=4.2
  - lizard>=1.17.31
  - matplotlib-base>=3.9,<3.13
  - nbconvert-core>=7.16.5
  - numba>=0.61
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=3.0
  - papermill>=2.6
  - platformdirs>=4
  - psutil>=5.9.4
  - pyarrow>=19.0.1
  - requests>=2.32
  - scipy>=1.15
  - seaborn-base>=0.13
  - statsmodels>=0.14.6
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - urllib3>=2.2
  - pip
  - pip:
      # conda-forge's builds of these two are too old.
      - baycomp>=1.0.3
      - scikit-posthocs>=0.16.1
      - --editable .
