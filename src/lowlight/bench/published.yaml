# Figures as their papers print them; none was measured here. A method that this package can run has its registry name.
# A dataset's first table is the one shown beside the measured scores.

- dataset: lol
  source: Progressive Retinex, Table 7
  split: probably eval15
  metrics: [psnr, ssim]
  figures:
    srie: [11.8552, 0.4979]
    jiep: [12.0466, 0.5124]
    lime: [17.1818, 0.6349]
    hqec: [16.6241, 0.6079]
    srrm: [13.8765, 0.6577]
    npe: [16.6972, 0.5945]
    progretinex: [18.8025, 0.7215]

- dataset: lol
  source: NAI2, Table 3
  split: its own split of LOL-v2
  metrics: [psnr, ssim, loe, niqe]
  figures:
    lime: [17.654, 0.511, 366.894, 9.302]
    srrm: [14.700, 0.660, 416.025, 6.955]
    retinexnet: [16.308, 0.436, 1030.256, 10.244]
    gladnet: [19.697, 0.656, 374.294, 7.438]
    drbn: [18.262, 0.669, 615.350, 5.480]
    mbllen: [17.666, 0.577, 367.522, 5.466]
    enlightengan: [17.684, 0.608, 529.220, 5.559]
    zerodce: [16.402, 0.573, 227.478, 8.895]
    retinexdip: [12.530, 0.505, 386.879, 8.819]
    ruas: [14.966, 0.499, 377.342, 7.808]
    sci: [15.841, 0.519, 124.840, 8.930]
    nai2: [20.372, 0.718, 356.261, 5.413]

- dataset: mit
  source: NAI2, Table 3
  split: its own split
  metrics: [psnr, ssim, loe, niqe]
  figures:
    lime: [17.393, 0.687, 587.408, 3.717]
    srrm: [17.306, 0.662, 501.561, 5.150]
    retinexnet: [12.734, 0.592, 1820.125, 4.387]
    gladnet: [16.120, 0.644, 261.987, 3.921]
    drbn: [16.292, 0.606, 737.147, 4.710]
    mbllen: [17.519, 0.616, 184.634, 5.266]
    enlightengan: [15.363, 0.633, 849.468, 3.845]
    zerodce: [16.000, 0.665, 496.208, 3.678]
    retinexdip: [17.865, 0.716, 505.883, 3.812]
    ruas: [12.277, 0.599, 878.720, 6.597]
    sci: [17.350, 0.665, 225.252, 4.035]
    nai2: [18.683, 0.689, 104.057, 3.981]

- dataset: dicm
  source: NAI2, Table 4
  split: the whole set
  metrics: [de, eme, loe, niqe]
  figures:
    enlightengan: [7.173, 14.786, 709.359, 3.496]
    zerodce: [7.025, 29.246, 342.108, 3.564]
    ruas: [4.367, 14.623, 1403.100, 7.111]
    sci: [6.752, 44.374, 362.332, 4.011]
    nai2: [6.962, 44.647, 98.421, 3.854]

- dataset: lime
  source: NAI2, Table 4
  split: the whole set
  metrics: [de, eme, loe, niqe]
  figures:
    enlightengan: [7.313, 15.430, 540.728, 3.658]
    zerodce: [7.017, 35.926, 135.035, 3.769]
    ruas: [6.866, 19.310, 719.906, 5.358]
    sci: [7.163, 38.807, 176.336, 4.165]
    nai2: [7.259, 40.105, 79.139, 4.380]

- dataset: mef
  source: NAI2, Table 4
  split: the whole set
  metrics: [de, eme, loe, niqe]
  figures:
    enlightengan: [7.301, 16.801, 589.343, 3.221]
    zerodce: [7.056, 38.975, 164.262, 3.283]
    ruas: [6.216, 17.727, 784.168, 5.426]
    sci: [7.098, 40.896, 200.329, 3.681]
    nai2: [7.214, 44.167, 57.198, 3.644]

- dataset: npe
  source: NAI2, Table 4
  split: the whole set
  metrics: [de, eme, loe, niqe]
  figures:
    enlightengan: [7.361, 12.985, 749.139, 4.120]
    zerodce: [7.389, 27.063, 161.408, 3.926]
    ruas: [4.523, 17.418, 1357.500, 7.083]
    sci: [7.318, 29.476, 462.794, 4.180]
    nai2: [7.526, 33.893, 85.321, 4.046]

- dataset: vv
  source: NAI2, Table 4
  split: the whole set
  metrics: [de, eme, loe, niqe]
  figures:
    enlightengan: [7.549, 7.759, 461.173, 4.139]
    zerodce: [7.444, 14.947, 145.436, 3.213]
    ruas: [5.223, 6.337, 583.704, 5.303]
    sci: [7.196, 20.871, 128.578, 2.753]
    nai2: [7.222, 22.336, 37.580, 2.773]

- dataset: npe
  source: Progressive Retinex, Table 7
  split: not stated
  metrics: [niqe]
  figures:
    srie: [2.8912]
    jiep: [2.9174]
    lime: [3.2606]
    hqec: [3.075]
    srrm: [3.8476]
    npe: [2.8955]
    progretinex: [2.7519]

# The first five PSNRs were not legible in our copy of the paper.
- dataset: fnf38
  source: Progressive Retinex, Table 6
  split: the whole set
  metrics: [psnr, ssim]
  figures:
    srie: ['', 0.81]
    jiep: ['', 0.80]
    lime: ['', 0.78]
    hqec: ['', 0.79]
    srrm: ['', 0.80]
    npe: [17.71, 0.78]
    15-layer baseline: [19.68, 0.80]
    progretinex: [20.12, 0.82]

- dataset: ip100
  source: Progressive Retinex, Table 6
  split: the whole set
  metrics: [niqe]
  figures:
    srie: [3.66]
    jiep: [3.58]
    lime: [4.20]
    hqec: [3.85]
    srrm: [3.45]
    npe: [4.42]
    15-layer baseline: [3.44]
    progretinex: [3.34]

- dataset: sice
  source: Progressive Retinex, Section 4.4
  split: underexposed frames
  metrics: [psnr, fsim]
  figures:
    ldse: [19.77, 0.9347]
    progretinex: [19.77, 0.9456]

# The papers' own experiments, under their benchmarks' names.

- experiment: noise-est
  source: NAI2, Table 1
  split: dark photos of MIT, chosen at random
  metrics: [σ = 5, σ = 15, σ = 25, σ = 35, ms]
  figures:
    pyatykh: [0.073, 0.452, 0.922, 1.338, 1847]
    liu: [0.036, 0.197, 0.373, 0.506, 7916]
    chen: [0.030, 0.067, 0.119, 0.181, 38]
    ivhc: [0.275, 0.335, 0.550, 0.734, 12]
    gradient1: [0.409, 0.201, 0.137, 0.104, 3]
    gradient2: [0.255, 0.116, 0.077, 0.057, 3]
    gradient3: [0.206, 0.089, 0.059, 0.043, 6]

- experiment: denoise
  source: NAI2, Table 2
  split: 99 photos of MIT
  metrics: [psnr, parameters]
  figures:
    ircnn: [34.6645, 190000]
    ircnn+level: [35.2346, 290000]
    dncnn: [28.6796, 560000]
    dncnn+level: [35.6878, 660000]
    cbdnet: [36.6844, 4360000]
    cbdnet+level: [37.0639, 4340000]

- experiment: ablation-nai2
  source: NAI2, Tables 5 and 6
  split: its own split of LOL-v2
  metrics: [psnr, ssim, loe, niqe]
  figures:
    M1: [18.1820, 0.5175, 195.1463, 8.7650]
    M2: [15.2660, 0.5162, 1277.8000, 5.8762]
    M3: [20.0589, 0.7009, 373.0177, 5.1661]
    M4: [19.2083, 0.6783, 418.1006, 4.8808]
    M5: [10.8484, 0.2553, '', '']
    M6: [10.5643, 0.2835, '', '']
    M7: [18.1820, 0.5175, '', '']
    M8: [20.1610, 0.6023, '', '']
    nai2: [20.3721, 0.7183, 356.2606, 5.4132]

- experiment: ablation-progretinex
  source: Progressive Retinex, Tables 3, 4 and 5
  split: not stated
  metrics: [psnr, ssim]
  figures:
    baseline: [22.85, 0.907]
    iter0: [19.86, 0.883]
    iter1: [21.78, 0.895]
    iter2: [22.20, 0.897]
    iter3: [22.78, 0.911]
    iter4: [23.13, 0.911]
    iter5: [23.12, 0.910]
    intermediate1: [20.69, 0.797]
    intermediate2: [17.56, 0.761]
    intermediate3: [16.46, 0.740]
    intermediate4: [15.87, 0.725]
    intermediate5: [15.50, 0.714]
    constant0.00: [18.32, 0.760]
    constant0.04: [20.84, 0.770]
    constant0.08: [21.66, 0.825]
    constant0.12: [22.55, 0.868]
    constant0.16: [22.07, 0.846]
    constant0.20: [21.6, 0.821]
